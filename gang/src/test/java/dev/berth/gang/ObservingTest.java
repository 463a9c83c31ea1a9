package dev.berth.gang;

import static dev.berth.gang.Rig.cards;
import static dev.berth.gang.Rig.gang;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.ClusterUpdates;
import dev.berth.core.Scheduler;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.Profile;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangEvent;
import dev.berth.gang.model.GangQuery;
import dev.berth.gang.model.GangStatus.State;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ObservingTest {
  private final MemoryHost host = new MemoryHost(1);

  private List<String> list(GangQuery query) {
    return host.berth.gangs(query).stream()
        .map(gang -> gang.gang() + ":" + gang.position().orElse(0))
        .toList();
  }

  @Test
  void gangs_areListedInTheOrderInWhichTheyAreTried() {
    host.create(gang("done", 1, 8)).succeed("done-0").create(gang("runs", 1, 8).priority(5));
    host.create(gang("a", 1, 8), gang("b", 1, 8).priority(1), gang("c", 1, 8));
    assertThat(list(GangQuery.all())).containsExactly("b:1", "a:2", "c:3", "runs:0", "done:0");

    host.berth.setPriority("c", 2);
    host.berth.suspend("b");
    assertThat(list(GangQuery.all().withStates(State.WAITING))).containsExactly("c:1", "a:2");
    assertThat(host.succeed("runs-0").status("a").position()).hasValue(1);
    assertThat(list(GangQuery.all().withLimit(1))).containsExactly("a:1");
    assertThat(host.cause("a")).isEqualTo(ReasonCode.CAPACITY);
  }

  @Test
  void listener_getsEachDecisionWithItsCause() {
    host.create(gang("low", 1, 8).maxRetries(1)).gone("low-0");
    host.create(gang("high", 1, 8).priority(1)).gone("low-0").berth.cancel("high");
    host.settle().gone("high-0").create(gang("bad", 1, 1).tenant("nobody"));

    assertThat(host.events)
        .map(
            event ->
                event.gang()
                    + " "
                    + event.kind()
                    + " "
                    + event.cause()
                    + event.forGang().map(gang -> " for " + gang).orElse(""))
        .containsExactly(
            "low STARTED FREE_ROOM",
            "low REQUEUED FAILED",
            "low STARTED FREE_ROOM",
            "low EVICTED PRIORITY for high",
            "high WAITING WAITING_FOR_VICTIMS",
            "low REQUEUED EVICTED",
            "high STARTED PREEMPTION",
            "low WAITING CAPACITY",
            "high STOPPED CANCELLED",
            "low WAITING WAITING_FOR_VICTIMS",
            "high ENDED CANCELLED",
            "low STARTED FREE_ROOM",
            "bad REJECTED INVALID_REQUEST",
            "bad ENDED REJECTED");
  }

  @Test
  void listener_hearsOfNoTrial_andCannotUndoADecision() {
    List<GangEvent> heard = new ArrayList<>();
    Dispatcher berth =
        Dispatcher.builder()
            .listener(
                event -> {
                  throw new IllegalStateException("broken");
                })
            .listener(heard::add)
            .build();
    berth.putNode(Rig.node("n", 8));
    berth.dryRun(gang("asked", 1, 8).build());
    berth.submit(cards("p", 8));

    assertThat(berth.dispatch(Instant.EPOCH)).hasSize(1);
    assertThat(heard).extracting(GangEvent::pods).containsExactly(List.of("p"));
  }

  @Test
  void plugins_seeTheGangAndItsPriority() {
    Set<String> seen = new HashSet<>();
    Filter spy =
        Filter.of(
            "spy",
            (pod, node) ->
                seen.add(pod.gang().orElseThrow().name() + pod.priority()) || !seen.isEmpty());
    new MemoryHost(1, () -> Dispatcher.builder().profile(Profile.empty().plus(spy)))
        .create(gang("g", 1, 8).priority(10));

    assertThat(seen).containsExactly("g10");
  }

  @Test
  void bareBuilder_honoursPreferences() {
    Pod web =
        Pod.builder("web")
            .label("app", "web")
            .podAffinity(
                PodAffinity.awayFrom(Selector.of("app", "web"), Node.HOSTNAME).preferred(100))
            .build();
    MemoryHost two = new MemoryHost(2).create(Gang.builder("g").members(2, web));

    assertThat(two.attempt("web-0").node()).isNotEqualTo(two.attempt("web-1").node());
  }

  @Test
  void oneFeed_servesBothFrontDoors() {
    for (ClusterUpdates cluster :
        List.of(Scheduler.builder().build(), Dispatcher.builder().build())) {
      cluster.putNode(Rig.node("n", 8));
      cluster.bind(cards("p", 1), "n");
      assertThat(cluster.setGpuHealthy("n", 7, false)).isTrue();
      assertThat(cluster.removeNode("n")).hasSize(1);
      assertThat(cluster.snapshot().nodes()).isEmpty();
    }
  }
}
