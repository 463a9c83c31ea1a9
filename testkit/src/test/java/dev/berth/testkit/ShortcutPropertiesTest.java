package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.Reads;
import dev.berth.core.plugin.SearchMode;
import dev.berth.gang.Dispatcher;
import dev.berth.queue.Queue;
import dev.berth.scoring.Scores;
import dev.berth.topology.CellConfig;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** In self-check mode a dispatch throws if a shortcut decides otherwise than a full search. */
class ShortcutPropertiesTest {
  @Provide
  Arbitrary<CellConfig> cells() {
    return DispatchGenerators.cells();
  }

  @Provide
  Arbitrary<List<Queue>> trees() {
    return QueueGenerators.trees();
  }

  @Provide
  Arbitrary<List<HostEvent>> events() {
    return DispatchGenerators.events();
  }

  private static Dispatcher.Builder checking(Filter filter) {
    return Dispatcher.builder()
        .reserveAfter(Duration.ofSeconds(30))
        .profile(Scores.defaultProfile().plus(filter).withSearchMode(SearchMode.SELF_CHECK));
  }

  @Property(seed = "81", tries = 60)
  void shortcutsChangeNoDecision(
      @ForAll("cells") CellConfig cells,
      @ForAll("trees") List<Queue> tree,
      @ForAll("events") List<HostEvent> events,
      @ForAll boolean tenants) {
    Filter goldAvoidsN1 =
        Filter.declared(
            "tiers",
            Reads.NODE_SPEC,
            pod -> "gold".equals(pod.labels().get("tier")) ? "n1" : null,
            (avoided, node) -> !node.name().equals(avoided));
    Host host = Host.of(() -> checking(goldAvoidsN1), cells, tree);
    if (!tenants) {
      host.dispatcher().setCells(CellConfig.none());
    }
    for (HostEvent event : events) {
      event.applyTo(host);
      assertThatNoException().isThrownBy(host::dispatch);
    }
  }

  @Example
  void aGangThatSleepsThroughItsChanceIsFound() {
    boolean[] open = {false};
    Dispatcher dispatcher =
        checking(
                Filter.declared(
                    "lying",
                    Reads.NODE_SPEC,
                    pod -> pod.name().equals("sleeper") ? "" : null,
                    (key, node) -> open[0]))
            .build();
    dispatcher.putNode(Node.builder("n").cpu("8").build());
    dispatcher.submit(Pod.builder("sleeper").build());
    dispatcher.dispatch(Instant.EPOCH);
    open[0] = true;
    dispatcher.submit(Pod.builder("other").cpu("9").build());
    assertThatIllegalStateException()
        .isThrownBy(() -> dispatcher.dispatch(Instant.EPOCH))
        .withMessageContaining("sleeper");
  }
}
