package dev.berth.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.JobHost;
import dev.berth.gang.model.StateBatch;
import dev.berth.queue.Queue;
import dev.berth.queue.Queues;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class UsageSamplesTest implements JobHost {
  private static final Instant NOW = Instant.parse("2026-03-01T09:00:00Z");

  private final Queues queues = Queues.of(Queue.builder("a").build(), Queue.builder("b").build());
  private final Dispatcher berth = Dispatcher.builder().queues(queues).build();
  private final List<String> started = new ArrayList<>();

  UsageSamplesTest() throws IOException {
    queues.setUsageHalfLife(Duration.ofDays(7));
    berth.restore(Files.readAllLines(Samples.v1("state/usage-and-service.txt")));
  }

  private void create(String name, String queue, String user) {
    berth.create(
        Gang.builder(name)
            .queue(queue)
            .user(user)
            .member(Pod.builder(name).gpus(1).build())
            .build());
  }

  @Test
  void queuesAndUsers_haveTheirPast() {
    berth.cancel("served");
    berth.putNode(Node.builder("n").gpus(8, "A100").build());
    create("first", "a", "ana");
    create("second", "a", "cy");
    create("third", "b", "bo");
    berth.settle(NOW, this);

    assertThat(started).containsExactly("third", "second", "first");
  }

  @Test
  void aGang_hasItsTermsAndService() {
    Set<String> seen = new HashSet<>();
    berth.setJobOrder(
        (one, other) -> {
          Stream.of(one, other)
              .forEach(
                  job ->
                      seen.add(
                          "%s %s %s %s"
                              .formatted(
                                  job.gang().user(),
                                  job.gang().exclusive(),
                                  job.service(),
                                  job.remaining())));
          return 0;
        });
    create("other", "b", "cy");
    berth.settle(NOW, this);

    assertThat(seen).contains("bo Optional[node] 3600.5 Optional[PT10M]");
  }

  @Test
  void aGangThatHasReclaimed_opens() throws IOException {
    Dispatcher other = Dispatcher.builder().build();
    other.restore(Files.readAllLines(Samples.v1("state/reclaimed.txt")));

    assertThat(other.status("taker").orElseThrow().waiting()).containsExactly("taker-0");
  }

  @Override
  public void store(StateBatch batch) {}

  @Override
  public void start(Attempt attempt) {
    started.add(attempt.gang());
  }

  @Override
  public void stop(Attempt attempt) {}

  @Override
  public void check(Attempt attempt) {}
}
