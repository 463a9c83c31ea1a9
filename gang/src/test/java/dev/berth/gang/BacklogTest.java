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
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Score;
import dev.berth.gang.model.DryRun;
import dev.berth.gang.model.Gang;
import java.util.List;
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
}
