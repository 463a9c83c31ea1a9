package dev.berth.core;

import static dev.berth.core.Fixtures.cluster;
import static dev.berth.core.Fixtures.node;
import static dev.berth.core.Fixtures.placed;
import static dev.berth.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.ScorePart;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Spread;
import dev.berth.core.model.Taint;
import dev.berth.core.model.Toleration;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Score;
import java.util.List;
import org.junit.jupiter.api.Test;

class PreferencesTest {
  private static final Selector WEB = Selector.of("app", "web");
  private static final Taint SOFT = Taint.of("spot", "", Taint.Effect.PREFER_NO_SCHEDULE);
  private static final Score LIKES_C =
      Score.of("c", (pod, node) -> node.name().equals("c") ? 100 : 0);

  private static Scheduler threeNodes(Scheduler.Builder builder) {
    return cluster(builder, node("a"), node("b"), node("c"));
  }

  private static Pod.Builder web(String name) {
    return pod(name).label("app", "web");
  }

  private static Pod.Builder preferringB(String name) {
    return pod(name).preferNodes(Selector.of(Node.HOSTNAME, "b"), 1);
  }

  private static List<ScorePart> parts(Scheduler.Builder builder) {
    return threeNodes(builder).explain(preferringB("p").build()).nodes().get(0).scores();
  }

  @Test
  void byDefault_preferredNodesWin() {
    assertThat(placed(threeNodes(Scheduler.builder()), preferringB("p")).node()).isEqualTo("b");
  }

  @Test
  void byDefault_preferredAntiAffinityPartsPods_whicheverStatesIt() {
    Scheduler scheduler = threeNodes(Scheduler.builder());
    PodAffinity apart = PodAffinity.awayFrom(WEB, Node.HOSTNAME).preferred(100);

    assertThat(placed(scheduler, web("p").podAffinity(apart)).node()).isEqualTo("a");
    assertThat(placed(scheduler, web("q").podAffinity(apart)).node()).isEqualTo("b");
    assertThat(placed(scheduler, web("r")).node()).isEqualTo("c");
  }

  @Test
  void byDefault_preferredAffinityJoinsPods() {
    Scheduler scheduler = threeNodes(Scheduler.builder());
    scheduler.bind(web("p").build(), "c");
    PodAffinity beside = PodAffinity.beside(WEB, Node.HOSTNAME).preferred(1);

    assertThat(placed(scheduler, pod("q").podAffinity(beside)).node()).isEqualTo("c");
  }

  @Test
  void byDefault_softSpreadEvensPodsOut() {
    Scheduler scheduler = threeNodes(Scheduler.builder());
    scheduler.bind(web("p").build(), "a");
    Spread soft = Spread.of(WEB, Node.HOSTNAME, 1).withRequired(false);

    assertThat(placed(scheduler, web("q").spread(soft)).node()).isEqualTo("b");
  }

  @Test
  void byDefault_softTaintRepelsPodsThatDoNotTolerateIt() {
    Scheduler scheduler = cluster(node("a").taint(SOFT), node("b"));

    assertThat(placed(scheduler, pod("p")).node()).isEqualTo("b");
    assertThat(placed(scheduler, pod("q").toleration(Toleration.of("spot"))).node()).isEqualTo("a");
  }

  @Test
  void podWithoutPreferences_isRatedByNoScore_andGetsTheFirstNode() {
    Scheduler scheduler = threeNodes(Scheduler.builder());
    placed(scheduler, preferringB("other"));

    assertThat(scheduler.explain(pod("p").build()).nodes())
        .hasSize(3)
        .flatMap(NodeVerdict::scores)
        .isEmpty();
    assertThat(placed(scheduler, pod("p")).node()).isEqualTo("a");
  }

  @Test
  void addedPlugins_leavePreferencesOn_andDecideTheRest() {
    Scheduler scheduler =
        threeNodes(Scheduler.builder().filter("any", (pod, node) -> true).score(LIKES_C, 1));

    assertThat(placed(scheduler, preferringB("p")).node()).isEqualTo("b");
    assertThat(placed(scheduler, pod("q")).node()).isEqualTo("c");
  }

  @Test
  void addedScore_withAStandardName_takesThatOnesPlace() {
    Score stock = Profile.standard().scores().get(1).score();

    assertThat(parts(Scheduler.builder().score(stock, 2)))
        .extracting(ScorePart::name, ScorePart::weight)
        .containsExactly(tuple("nodeAffinity", 2));
  }

  @Test
  void heavyScores_shrinkThePreferencesToFit() {
    assertThat(parts(Scheduler.builder().score(LIKES_C, 10_000)))
        .extracting(ScorePart::weight)
        .containsExactly(10_000, 20_000);
    assertThat(parts(Scheduler.builder().score(LIKES_C, 55_000)))
        .extracting(ScorePart::weight)
        .containsExactly(55_000, 10_000);
    assertThat(parts(Scheduler.builder().score(LIKES_C, Profile.MAX_TOTAL_WEIGHT)))
        .extracting(ScorePart::name)
        .containsExactly("c");
  }

  @Test
  void givenProfile_isUsedAsItIs() {
    assertThat(parts(Scheduler.builder().profile(Profile.empty()))).isEmpty();
    assertThat(parts(Scheduler.builder().profile(Profile.empty()).score(LIKES_C, 1)))
        .extracting(ScorePart::name)
        .containsExactly("c");
    assertThat(parts(Scheduler.builder().profile(Profile.standard())))
        .isEqualTo(parts(Scheduler.builder()));
  }
}
