import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.config.ConfigResource;

/** A Kafka share group, each poll acknowledging the records of the one before. Two consumers run
 * quick jobs themselves; for slow ones, one feeds a pool. */
public final class ShareGroup {
    private final Round round;
    private final Map<String, Object> properties;
    private final ExecutorService consumers = Executors.newCachedThreadPool(), pool;
    private volatile boolean working = true;

    private ShareGroup(Round round) {
        this.round = round;
        pool = Executors.newFixedThreadPool(Math.max(1, round.threads));
        properties = round.consumerProperties();
        properties.keySet().removeAll(List.of("auto.offset.reset", "enable.auto.commit"));
    }

    private void startFromOldest() throws Exception {
        var group = new ConfigResource(ConfigResource.Type.GROUP, round.group);
        var oldest = new ConfigEntry("share.auto.offset.reset", "earliest");
        var change = new AlterConfigOp(oldest, AlterConfigOp.OpType.SET);
        try (var admin = Admin.create(properties)) {
            admin.incrementalAlterConfigs(Map.of(group, List.of(change))).all().get();
        }
    }

    private Void consume() throws InterruptedException {
        try (var consumer = new KafkaShareConsumer<byte[], byte[]>(properties)) {
            consumer.subscribe(List.of(round.topic));
            while (working) {
                var slowJobs = new ArrayList<Callable<Boolean>>();
                for (var record : consumer.poll(Duration.ofMillis(50))) {
                    if (round.handlerUs == 0) round.run(record.value());
                    else slowJobs.add(() -> round.run(record.value()));
                }
                pool.invokeAll(slowJobs);
            }
        } catch (RuntimeException error) {
            error.printStackTrace();
            System.exit(1);
        }
        return null;
    }

    private AutoCloseable start() throws Exception {
        startFromOldest();
        var running = new ArrayList<>(List.of(consumers.submit(this::consume)));
        if (round.handlerUs == 0) running.add(consumers.submit(this::consume));
        return () -> {
            working = false;
            for (var consumer : running) consumer.get();
            pool.shutdown();
        };
    }

    public static void main(String[] flags) throws Exception {
        Round.main(flags, round -> new ShareGroup(round).start());
    }
}
