package dev.berth.examples.service;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/**
 * Runs the service, given a directory and the number of cards. Clients use {@code jobs.db} there:
 *
 * <pre>
 * INSERT INTO jobs (name, pods, cards, command) VALUES ('hello', 2, 1, '["echo", "hello"]');
 * UPDATE jobs SET cancelled = 1 WHERE name = 'hello';
 * SELECT name, result, reason FROM jobs;
 * SELECT * FROM events;
 * </pre>
 *
 * <p>The pods of job 7 are named 7-0, 7-1 and so on, and their output goes to {@code logs}. Whoever
 * can write to the database can run commands as the service's user. Use a UTF-8 locale, or Java
 * garbles arguments that are not ASCII.
 */
public final class Main {
  private static final Duration GRACE = Duration.ofSeconds(30);

  private Main() {}

  /** Any error ends the service, since a restart recovers from whatever it interrupted. */
  public static void main(String[] args) throws Exception {
    if (args.length != 2 || !args[1].matches("[0-9]{1,2}")) {
      throw new IllegalArgumentException("give a directory and the number of cards");
    }
    Path home = Files.createDirectories(Path.of(args[0]).toAbsolutePath());
    try (FileChannel lock = FileChannel.open(home.resolve("service.lock"), CREATE, WRITE)) {
      if (lock.tryLock() == null) {
        throw new IllegalStateException("another service uses " + home + "; stop it first");
      }
      try (Database database = new Database(home.resolve("jobs.db"))) {
        JobService service =
            JobService.restore(database, new Processes(home, GRACE), Integer.parseInt(args[1]));
        System.out.println("ready");
        while (true) {
          service.step();
          Thread.sleep(50);
        }
      }
    }
  }
}
