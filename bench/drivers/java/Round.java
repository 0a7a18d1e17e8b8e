import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** One pass over a topic by a new consumer group: the options, the handler and its tally. */
final class Round {
    interface Subject {
        /** Starts calling {@link Round#run} for each record, and returns what stops it. */
        AutoCloseable start(Round round) throws Exception;
    }

    private static final int FAILED_ONCE = 1, DONE = 2;
    private static final Map<String, String> options = new HashMap<>();

    final String topic = options.get("prefix") + "bench";
    final List<String> topics = IntStream.range(0, Math.max(1, number("queues")))
            .mapToObj(queue -> queue == 0 ? topic : topic + "-" + queue)
            .toList();
    final String group = options.get("prefix") + System.nanoTime();
    final int threads = number("threads"), handlerUs = number("handler-us");
    final boolean keyed = number("keys") > 0;

    private final int jobs = number("jobs"), failPercent = number("fail-percent");
    /** If set, the jobs come later: --workers members get this long to join, and then say so. */
    private final int joinMs = number("join-ms");

    private final AtomicIntegerArray marks = new AtomicIntegerArray(jobs);
    private final CountDownLatch left = new CountDownLatch(jobs);
    private final LongAdder repeats = new LongAdder();
    private volatile long firstUs;

    private static int number(String option) {
        return Integer.parseInt(options.getOrDefault(option, "0"));
    }

    private static long nowUs() {
        return System.nanoTime() / 1000;
    }

    Map<String, Object> consumerProperties() {
        return new HashMap<>(Map.of(
                "bootstrap.servers", options.get("store"),
                "group.id", group,
                "key.deserializer", ByteArrayDeserializer.class.getName(),
                "value.deserializer", ByteArrayDeserializer.class.getName(),
                "auto.offset.reset", joinMs > 0 ? "latest" : "earliest",
                "enable.auto.commit", "false",
                "fetch.max.wait.ms", "50",
                "max.poll.records", "5000",
                "receive.buffer.bytes", "-1"));
    }

    /** Does a job's work. False if the job is to fail this time. */
    boolean run(byte[] payload) {
        if (firstUs == 0) firstUs = nowUs();
        int job = Integer.parseInt(new String(payload, 6, 10, StandardCharsets.ISO_8859_1));
        if (handlerUs > 0) sleep();
        if (job % 100 < failPercent && marks.compareAndSet(job, 0, FAILED_ONCE)) return false;
        if (marks.getAndSet(job, DONE) == DONE) repeats.increment();
        else left.countDown();
        return true;
    }

    private void sleep() {
        long wakeUs = nowUs() + handlerUs;
        for (long us = handlerUs; us > 0; us = wakeUs - nowUs()) LockSupport.parkNanos(us * 1000);
    }

    private void play(Subject subject) throws Exception {
        var members = new ArrayList<AutoCloseable>();
        while (members.size() < Math.max(1, number("workers"))) members.add(subject.start(this));
        if (joinMs > 0) {
            Thread.sleep(joinMs);
            System.out.println("{\"ran\": 0}");
        }
        left.await();
        long lastUs = nowUs(), sum = 0;
        for (var member : members) member.close();
        for (int job = 0; job < jobs; job++) if (marks.get(job) == DONE) sum += job;
        System.out.printf(
                "{\"ran\": %d, \"sum\": %d, \"repeats\": %d, \"first_us\": %d, \"last_us\": %d}%n",
                jobs - left.getCount(), sum, repeats.sum(), firstUs, lastUs);
    }

    /** Plays --rounds rounds in one JVM, so that the later ones find it warm. */
    static void main(String[] flags, Subject subject) throws Exception {
        for (String flag : flags) {
            String[] parts = flag.substring(2).split("=", 2);
            options.put(parts[0], parts[1]);
        }
        for (int i = 0; i < number("rounds"); i++) new Round().play(subject);
        System.exit(0);
    }
}
