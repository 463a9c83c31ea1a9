package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Node;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Score;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.queue.NodeTemplate;
import dev.berth.queue.Queue;
import dev.berth.topology.CellConfig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.statistics.Statistics;

/**
 * Whatever is rolled back leaves no trace: a host that meets it gets the same turns as its twin.
 */
class RollbackPropertiesTest {
  private static final List<NodeTemplate> TEMPLATES =
      List.of(NodeTemplate.of(Node.builder("new").cpu("66").gpus(8, "A100").build(), 2));

  /** An error, because a plugin's exception stops only its own gang. */
  private static final class Failure extends OutOfMemoryError {
    private static final long serialVersionUID = 1;
  }

  /** How many more calls of the order and the score succeed. Negative for all. */
  private int callsLeft = -1;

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

  @Property(seed = "71", tries = 30)
  void aDispatchThatThrowsChangesNothing(
      @ForAll("cells") CellConfig cells,
      @ForAll("trees") List<Queue> tree,
      @ForAll("events") List<HostEvent> events) {
    assertThat(turns(cells, tree, events, this::dispatchFailingEverLater))
        .isEqualTo(turns(cells, tree, events, Host::dispatch));
    Statistics.label("failed").coverage(count -> count.check(true).count(n -> n > 1000));
  }

  @Property(seed = "72", tries = 15)
  void questionsChangeNothing(
      @ForAll("cells") CellConfig cells,
      @ForAll("trees") List<Queue> tree,
      @ForAll("events") List<HostEvent> events) {
    assertThat(turns(cells, tree, events, RollbackPropertiesTest::askThenDispatch))
        .isEqualTo(turns(cells, tree, events, Host::dispatch));
  }

  @Provide
  Arbitrary<List<Queue>> richTrees() {
    return QueueGenerators.treesWithModelsAndUsers();
  }

  @Provide
  Arbitrary<List<HostEvent>> richEvents() {
    return DispatchGenerators.eventsWithEveryFeature();
  }

  @Property(seed = "73", tries = 12)
  void neitherChangesAnything_withEveryFeature(
      @ForAll("cells") CellConfig cells,
      @ForAll("richTrees") List<Queue> tree,
      @ForAll("richEvents") List<HostEvent> events) {
    List<String> undisturbed = turns(cells, tree, events, Host::dispatch);
    assertThat(turns(cells, tree, events, this::dispatchFailingEverLater)).isEqualTo(undisturbed);
    assertThat(turns(cells, tree, events, RollbackPropertiesTest::askThenDispatch))
        .isEqualTo(undisturbed);
  }

  private Turn dispatchFailingEverLater(Host host) {
    for (int calls = 0; ; calls += 1 + calls / 3) {
      callsLeft = calls;
      try {
        return host.dispatch();
      } catch (Failure | UnsupportedOperationException e) {
        Statistics.label("failed").collect(true);
      } finally {
        callsLeft = -1;
      }
    }
  }

  private static Turn askThenDispatch(Host host) {
    host.queues().orElseThrow().propose(TEMPLATES);
    for (Gang gang : host.gangs()) {
      List<Member> copies =
          gang.members().stream()
              .map(member -> member.withPod(member.pod().withName("copy-" + member.pod().name())))
              .toList();
      host.dispatcher().dryRun(gang.withMembers(copies));
    }
    return host.dispatch();
  }

  private List<String> turns(
      CellConfig cells, List<Queue> tree, List<HostEvent> events, Function<Host, Turn> dispatch) {
    Host host = Host.of(this::builder, cells, tree);
    List<String> turns = new ArrayList<>();
    for (HostEvent event : events) {
      event.applyTo(host);
      turns.add(dispatch.apply(host) + " until " + host.dispatcher().nextDeadline());
    }
    return turns;
  }

  private Dispatcher.Builder builder() {
    Comparator<Gang> order =
        (one, other) -> {
          if (isTimeToFail()) {
            throw new UnsupportedOperationException();
          }
          return Integer.compare(other.priority(), one.priority());
        };
    Score score =
        Score.of(
            "failing",
            (pod, node) -> {
              if (isTimeToFail()) {
                throw new Failure();
              }
              return 0;
            });
    return Dispatcher.builder()
        .order(order)
        .profile(Profile.empty().plus(score, 1))
        .reserveAfter(Duration.ofSeconds(30));
  }

  private boolean isTimeToFail() {
    return callsLeft >= 0 && callsLeft-- == 0;
  }
}
