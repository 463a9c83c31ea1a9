package dev.berth.gang;

import static dev.berth.gang.Rig.cards;
import static dev.berth.gang.Rig.gang;
import static dev.berth.gang.Rig.lone;
import static dev.berth.gang.Rig.node;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Reads;
import dev.berth.core.plugin.Score;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.DryRun;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What waits, or has gone, must not weigh on later events. */
class BacklogTest {
  private int prepared;

  private static Gang.Builder labelled(String name, String app) {
    return lone(Pod.builder(name).gpus(1).label("job-name", name).label("app", app).build());
  }

  private int searchesForOneFreedCard(int backlog) {
    Score counting =
        (pod, cluster) -> {
          prepared++;
          return NodeScore.skip();
        };
    Rig rig =
        new Rig(
            Dispatcher.builder().profile(Profile.empty().plus(counting, 1)), List.of(node("n", 1)));
    IntStream.range(0, backlog).forEach(i -> rig.run(labelled("j" + i, "web")));
    prepared = 0;
    rig.dispatcher.invalidate();
    assertThat(rig.end("j0").started()).containsExactly("j1");
    return prepared;
  }

  @Test
  void firstOfTwoLikeJobs_evictsAGangThatAlsoWaits() {
    Rig rig = Rig.of(node("n", 8));
    rig.run(gang("low", 2, 4).minMember(2)).end("low-1");
    rig.run(Gang.builder("low").minMember(2).member(cards("too-large", 5)));

    rig.run(lone(cards("first", 8)).priority(9), lone(cards("second", 8)).priority(9));

    assertThat(rig.evicted()).containsExactly("low-0");
    assertThat(rig.victimsLeave().started()).containsExactly("first");
  }

  @Test
  void jobsThatDifferInLabelsAlone_areTriedAsOne() {
    assertThat(searchesForOneFreedCard(200)).isEqualTo(searchesForOneFreedCard(5));
  }

  @Test
  void jobThatARunningPodShuns_holdsUpNoneWithOtherLabels() {
    Rig rig = Rig.of(node("n", 1)).occupy("n", "running", 1, 0);
    rig.run(labelled("first", "web"), labelled("second", "web"), labelled("third", "db"));
    PodAffinity noWeb = PodAffinity.awayFrom(Selector.of("app", "web"), Node.HOSTNAME);
    rig.run(lone(Pod.builder("shy").podAffinity(noWeb).build()));
    assertThat(rig.end("running").started()).containsExactly("third");
    assertThat(rig.end("third", "shy").started()).containsExactly("first");
  }

  @Test
  void gangThatHasGone_leavesNoDeadline() {
    Rig rig = Rig.of(node("n", 1)).occupy("n", "stubborn", 1, 0);
    rig.run(lone(cards("urgent", 1)).priority(1));
    rig.dispatcher.evictionRefused("stubborn");
    assertThat(rig.run().dispatcher.nextDeadline()).isPresent();
    assertThat(rig.end("stubborn", "urgent").dispatcher.nextDeadline()).isEmpty();
  }

  @Test
  void dryRunThatNeedsVictims_showsTheExtrasThatFollow() {
    Rig rig = Rig.of(node("n", 8)).occupy("n", "low", 8, 0);
    Gang.Builder elastic = gang("elastic", 5, 2).minMember(1).priority(1);
    DryRun run = rig.dispatcher.dryRun(elastic.build());
    assertThat(run.status().waiting()).containsExactly("elastic-4");
    assertThat(run.status().placements().stream().map(placed -> placed.pod().name()))
        .containsExactlyElementsOf(rig.run(elastic).victimsLeave().started());
  }

  @Test
  void jobsThatADeclaredFilterSeesAlike_areTriedAsOne() {
    Filter counting =
        Filter.declared("counting", Reads.NODE_SPEC, pod -> "", (key, node) -> ++prepared < 0);
    Rig rig =
        new Rig(
            Dispatcher.builder().profile(Profile.empty().plus(counting)), List.of(node("n", 1)));
    IntStream.range(0, 200).forEach(i -> rig.run(labelled("j" + i, "web")));
    prepared = 0;
    rig.dispatcher.invalidate();
    assertThat(rig.run().started()).isEmpty();
    assertThat(prepared).isBetween(1, 5);
  }

  @Test
  void newNode_andALooserBudget_wakeThoseWhomTheyHelp() {
    Rig rig = Rig.of(node("n", 1)).run(labelled("web", "web"));
    rig.dispatcher.putBudget(DisruptionBudget.of("web", "default", Selector.of("app", "web"), 0));
    assertThat(rig.run(labelled("urgent", "db").priority(1), lone(cards("large", 2))).evicted())
        .isEmpty();
    rig.dispatcher.putBudget(DisruptionBudget.of("web", "default", Selector.of("app", "web"), 1));
    assertThat(rig.run().evicted()).containsExactly("web");
    rig.victimsLeave().dispatcher.putNode(node("new", 2));
    assertThat(rig.run().started()).containsExactly("large");
  }

  @Test
  void ofLikeJobs_theFirstThatEndsInTimeIsBackfilled() {
    Rig rig =
        new Rig(Dispatcher.builder().reserveAfter(Duration.ofMinutes(1)), List.of(node("n", 2)));
    rig.run(lone(cards("running", 1)).runtime(Duration.ofHours(1)), lone(cards("large", 2)))
        .after(Duration.ofMinutes(1));
    rig.run(
        lone(cards("endless", 1)),
        lone(cards("long", 1)).runtime(Duration.ofHours(2)),
        lone(cards("short", 1)).runtime(Duration.ofMinutes(50)),
        lone(cards("shorter", 1)).runtime(Duration.ofMinutes(5)));
    assertThat(rig.started()).containsExactly("short");
    assertThat(rig.end("short").started()).containsExactly("shorter");
  }

  @Test
  void preemptorThatLosesItsRoomInTheSameDispatch_evictsNobody() {
    Rig rig =
        new Rig(
            Dispatcher.builder().order(Comparator.comparing(Gang::name)), List.of(node("n", 8)));
    rig.occupy("n", "low", 8, 0)
        .run(lone(cards("earlier", 8)).priority(1), lone(cards("urgent", 8)).priority(2));
    assertThat(rig.actions(Action.Evict.class))
        .extracting(Action.Evict::forGang)
        .containsExactly("urgent");
  }

  @Test
  void successesOfALargeGang_areStoredWithFewOfItsPods_andSurviveARestart() {
    Rig rig = Rig.withRacks(25).run(gang("large", 200, 1).minMember(200));
    Map<String, PlacementRecord> stored =
        new HashMap<>(rig.actions(Action.Start.class).get(0).records());
    int updates = 0;
    for (int i = 0; i < 150; i++) {
      rig.dispatcher.succeeded("large-" + i);
      stored.remove("large-" + i);
      for (Action.UpdateRecord update : rig.run().actions(Action.UpdateRecord.class)) {
        stored.put(update.pod(), update.record());
        updates++;
      }
    }
    assertThat(updates).isEqualTo(3 * 150);
    Rig restarted = Rig.withRacks(25);
    restarted.dispatcher.submit(
        Gang.builder("large")
            .minMember(200)
            .build()
            .withMembers(stored.keySet().stream().map(pod -> Member.of(cards(pod, 1))).toList()));
    stored.forEach(
        (pod, record) ->
            restarted.dispatcher.bind(cards(pod, 1), rig.placement(pod).node(), record));
    assertThat(restarted.run().status("large").state()).isEqualTo(GangStatus.State.RUNNING);
  }

  @Test
  void gangThatFallsBelowItsMinimum_isNoLongerShieldedFromThoseWhoWait() {
    Rig rig = new Rig(Dispatcher.builder().minRuntime(Duration.ofHours(1)), List.of(node("n", 8)));
    rig.run(gang("fresh", 2, 4)).run(lone(cards("urgent", 8)).priority(1));
    assertThat(rig.evicted()).isEmpty();
    assertThat(rig.run(Gang.builder("fresh").member(cards("third", 4))).evicted()).hasSize(2);
  }
}
