import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import org.springframework.scheduling.support.CronExpression;

/** Answers as ticks.c does, from Spring's CronExpression. */
public class Ticks {
    static String next(String expression, String zone, long afterMs) {
        if (!CronExpression.isValidExpression(expression)) {
            return "invalid";
        }
        ZonedDateTime after = Instant.ofEpochMilli(afterMs).atZone(ZoneId.of(zone));
        ZonedDateTime next = CronExpression.parse(expression).next(after);
        return next == null ? "never" : Long.toString(next.toInstant().toEpochMilli());
    }

    public static void main(String[] arguments) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        StringBuilder answers = new StringBuilder();
        for (String line; (line = input.readLine()) != null; ) {
            String[] parts = line.split(" ", 3);
            answers.append(next(parts[2], parts[1], Long.parseLong(parts[0]))).append('\n');
        }
        System.out.print(answers);
    }
}
