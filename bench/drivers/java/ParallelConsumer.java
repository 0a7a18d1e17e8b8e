import io.confluent.parallelconsumer.PCRetriableException;
import io.confluent.parallelconsumer.ParallelConsumerOptions;
import io.confluent.parallelconsumer.ParallelConsumerOptions.ProcessingOrder;
import io.confluent.parallelconsumer.ParallelStreamProcessor;
import java.time.Duration;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/** Confluent Parallel Consumer. Its default buffer, of two jobs a thread, starves quick jobs. */
public final class ParallelConsumer {
    private static AutoCloseable start(Round round) {
        var properties = round.consumerProperties();
        properties.put("heartbeat.interval.ms", "500"); // as errand's, so that members join as soon
        var processor = ParallelStreamProcessor.createEosStreamProcessor(
                ParallelConsumerOptions.<byte[], byte[]>builder()
                        .consumer(new KafkaConsumer<>(properties))
                        .ordering(round.keyed ? ProcessingOrder.KEY : ProcessingOrder.UNORDERED)
                        .maxConcurrency(round.threads > 0 ? round.threads : 2)
                        .messageBufferSize(Math.max(1000, 8 * round.threads))
                        .defaultMessageRetryDelay(Duration.ofMillis(1))
                        .build());
        processor.subscribe(round.topics);
        processor.poll(context -> {
            if (!round.run(context.value())) throw new PCRetriableException("planned");
        });
        return processor;
    }

    public static void main(String[] flags) throws Exception {
        Round.main(flags, ParallelConsumer::start);
    }
}
