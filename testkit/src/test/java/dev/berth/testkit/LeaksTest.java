package dev.berth.testkit;

import static com.google.common.base.Preconditions.checkState;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.Profile;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangQuery;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import net.jqwik.api.Example;

class LeaksTest {
  private boolean broken;

  private Dispatcher dispatcher() {
    Filter failing =
        Filter.of(
            "failing",
            (pod, node) -> {
              boolean fails = broken && pod.name().startsWith("spare");
              broken &= !fails;
              checkState(!fails, "out of order");
              return true;
            });
    Dispatcher dispatcher =
        Dispatcher.builder().profile(Profile.empty().plus(failing)).keepEnded(0).build();
    dispatcher.putNode(Node.builder("n").gpus(8, "A100").build());
    // One gang that waits fills the caches.
    dispatcher.submit(gang("first", "first", 1, 9).build());
    dispatcher.dispatch(Instant.EPOCH);
    dispatcher.withdraw("first");
    dispatcher.dispatch(Instant.EPOCH);
    return dispatcher;
  }

  private static Gang.Builder gang(String name, String pods, int members, int cards) {
    return Gang.builder(name)
        .members(members, Pod.builder(pods).gpus(cards).build())
        .minMember(members);
  }

  private void assertNothingIsLeft(Dispatcher dispatcher) {
    dispatcher.dispatch(Instant.EPOCH);
    assertThat(dispatcher.nextDeadline()).isEmpty();
    Footprint.of(dispatcher).assertNoLargerThan(Footprint.of(dispatcher()));
  }

  @Example
  void gangThatIsSetAsideAndEvictedInOneDispatch_leavesNothingBehind() {
    Dispatcher dispatcher = dispatcher();
    dispatcher.submit(gang("low", "low", 2, 4).build());
    dispatcher.dispatch(Instant.EPOCH);
    dispatcher.gone("low-1");
    broken = true;
    dispatcher.submit(gang("low", "spare", 2, 4).build());
    dispatcher.submit(gang("urgent", "urgent", 1, 8).priority(1).build());
    assertThat(dispatcher.dispatch(Instant.EPOCH)).anyMatch(Action.Evict.class::isInstance);
    dispatcher.invalidate();
    dispatcher.dispatch(Instant.EPOCH);
    Stream.of("low", "urgent").forEach(dispatcher::withdraw);

    assertNothingIsLeft(dispatcher);
  }

  @Example
  void createdGangs_leaveNothingBehind_howeverTheyEnd() {
    Dispatcher dispatcher = dispatcher();
    List<LongConsumer> reports =
        List.of(
            dispatcher::started,
            dispatcher::succeeded,
            dispatcher::gone,
            dispatcher::lost,
            dispatcher::startFailed);
    Random random = new Random(1);
    List<Attempt> attempts = new ArrayList<>();
    for (int i = 0; i < 3000; i++) {
      if (i < 300 && i % 3 == 0) {
        dispatcher.create(
            gang("g" + i, "g" + i, 1 + i % 2, 2).priority(i % 4).maxRetries(1).build());
      }
      dispatcher.cancel("g" + (i - 400));
      dispatcher.gangs(GangQuery.all().withLimit(1));
      for (Action action : dispatcher.dispatch(Instant.ofEpochSecond(100L * i))) {
        attempts.addAll(action instanceof Action.Start start ? start.attempts() : List.of());
      }
      if (!attempts.isEmpty()) {
        int recent = attempts.size() - 1 - random.nextInt(Math.min(attempts.size(), 12));
        reports.get(random.nextInt(reports.size())).accept(attempts.get(recent).id());
      }
    }
    attempts.forEach(attempt -> dispatcher.gone(attempt.id()));

    assertThat(attempts).hasSizeGreaterThan(40);
    assertNothingIsLeft(dispatcher);
  }
}
