package dev.berth.core;

import static dev.berth.core.Fixtures.cluster;
import static dev.berth.core.Fixtures.node;
import static dev.berth.core.Fixtures.placed;
import static dev.berth.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.decision.Placed;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Refused;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.NodeFilter;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.PluginException;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Reads;
import dev.berth.core.plugin.Score;
import dev.berth.core.plugin.SearchMode;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PluginsTest {
  @Test
  void pluginsLearnFromRealSubmissionsAlone() {
    List<String> seen = new ArrayList<>();
    Score favoursTheLatest =
        new Score() {
          @Override
          public NodeScore prepare(Pod pod, ClusterView cluster) {
            return NodeScore.declared(
                Reads.NODE_SPEC, "", n -> n.name().equals("n" + seen.size()) ? 1 : 0);
          }

          @Override
          public boolean onSubmit(Pod pod, ClusterView cluster) {
            return seen.add(pod.name());
          }
        };
    Scheduler s =
        cluster(
            Scheduler.builder().score(Score.named("learner", favoursTheLatest), 1),
            node("n1"),
            node("n2"),
            node("n3"));
    s.dryRun(pod("dry").build());
    s.explain(pod("explained").build());
    s.retry(pod("again").build());
    for (int i = 1; i <= 3; i++) {
      assertThat(placed(s, pod("p" + i)).node()).isEqualTo("n" + i);
    }
    placed(s, pod("p1"));
    assertThat(seen).containsExactly("p1", "p2", "p3");
  }

  @ParameterizedTest
  @ValueSource(doubles = {-0.1, 100.1, Double.NaN, Double.POSITIVE_INFINITY})
  void scoreOutOfRangeIsBlamed(double points) {
    assertBlames(
        Scheduler.builder().score("wild", 1, (p, n) -> points), "wild", "scored " + points);
  }

  @Test
  void brokenPluginsAreBlamedByName() {
    assertBlames(
        Scheduler.builder()
            .filter(
                "throws",
                (p, n) -> {
                  throw new IllegalStateException("oops");
                }),
        "throws",
        "oops");
    assertBlames(
        Scheduler.builder().score(Score.named("null", (p, c) -> null), 1),
        "null",
        "NullPointerException");
    assertBlames(
        Scheduler.builder().gpuChooser((n, claim, candidates) -> GpuSet.of(5)),
        "gpuChooser",
        "choose 1 of [0]");
  }

  private static void assertBlames(Scheduler.Builder builder, String plugin, String cause) {
    Scheduler s = cluster(builder, node("a").gpus(1, "T4"));
    assertThatThrownBy(() -> s.schedule(pod("p").gpus(1).build()))
        .isInstanceOfSatisfying(
            PluginException.class, e -> assertThat(e.plugin()).isEqualTo(plugin))
        .hasMessageContaining(cause);
    assertThat(s.snapshot().placements()).isEmpty();
  }

  @Test
  void pluginMayNotCallTheScheduler() {
    Scheduler s = cluster(node("a"));
    placed(s, pod("old"));
    s.setProfile(Profile.empty().plus(Filter.of("meddler", (p, n) -> s.release("old"))));
    assertThatThrownBy(() -> s.schedule(pod("p").build()))
        .isInstanceOf(PluginException.class)
        .hasMessageContaining("a plugin called the scheduler");
    assertThat(s.release("old")).isTrue();
  }

  @Test
  void selfCheckFindsAFalseDeclarationAndInvalidateCuresIt() {
    AtomicReference<String> open = new AtomicReference<>("a");
    Scheduler s =
        cluster(
            Scheduler.builder()
                .searchMode(SearchMode.SELF_CHECK)
                .filter(
                    (p, c) ->
                        NodeFilter.declared(Reads.NODE_SPEC, "", n -> n.name().equals(open.get()))),
            node("a"),
            node("b"));
    Pod p = pod("p").build();
    s.dryRun(p);
    s.dryRun(p);
    open.set("b");
    assertThatIllegalStateException()
        .isThrownBy(() -> s.schedule(p))
        .withMessageContaining("plain scan");
    s.invalidate();
    assertThat(placed(s, pod("p")).node()).isEqualTo("b");
  }

  @Test
  void scopeConfinesTheSearchAndKeepsTheOrderOfTies() {
    Scheduler s = cluster(node("a"), node("b"), node("c"));
    assertThat(((Placed) s.schedule(pod("p").cpu("8").build(), List.of("c", "gone", "b"))).node())
        .isEqualTo("b");
    assertThat(s.dryRun(pod("q").cpu("8").build(), List.of("b", "b")).explain())
        .startsWith("0/1 nodes fit");
    assertThat(((Refused) s.dryRun(pod("q").build(), List.of())).reasons())
        .extracting(Reason::code)
        .containsExactly(ReasonCode.NO_NODES);
  }

  /** The limits leave room for no index, for one at the largest size, and for all. */
  @ParameterizedTest
  @ValueSource(longs = {0, 4000, 1 << 20})
  void nodesComeAndGoUnderAnyIndexMemory(long bytes) {
    Score emptiest =
        (p, c) -> NodeScore.declared(Reads.NODE_STATE, "", n -> n.free(Resource.CPU) / 1000.0);
    Scheduler s =
        cluster(
            Scheduler.builder()
                .profile(Profile.empty().withIndexMemory(bytes))
                .searchMode(SearchMode.SELF_CHECK)
                .score(emptiest, 1));
    for (int round = 0; round < 2; round++) {
      for (int i = 0; i < 300; i++) {
        s.putNode(node("n" + i).build());
        assertThat(placed(s, pod("p" + i).cpu("" + (1 + i % 3))).node()).isEqualTo("n" + i);
      }
      for (int i = 0; i < 300; i++) {
        assertThat(s.removeNode("n" + i)).hasSize(1);
        assertThat(s.dryRun(pod("probe").cpu("" + (1 + i % 2)).build()) instanceof Placed)
            .isEqualTo(i < 299);
      }
    }
  }

  @Test
  void declaredLambdas_tellPodsApartByTheirKey() {
    Function<Pod, String> team = p -> p.labels().get("team");
    Scheduler s =
        cluster(
            Scheduler.builder()
                .searchMode(SearchMode.SELF_CHECK)
                .filter(
                    Filter.declared(
                        "not banned", Reads.NODE_SPEC, team, (t, n) -> !t.equals(n.label("ban"))))
                .score(
                    Score.declared(
                        "home",
                        Reads.NODE_SPEC,
                        team,
                        (t, n) -> t.equals(n.label("home")) ? 100 : 0),
                    1),
            node("a").label("ban", "red"),
            node("b"),
            node("c").label("home", "blue"));

    for (int i = 0; i < 3; i++) {
      assertThat(placed(s, pod("red" + i).label("team", "red")).node()).isEqualTo("b");
      assertThat(placed(s, pod("blue" + i).label("team", "blue")).node()).isEqualTo("c");
      assertThat(placed(s, pod("nobody" + i)).node()).isEqualTo("a");
    }
  }
}
