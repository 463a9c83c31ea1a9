package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.Scheduler;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.HostPort;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.Gang;
import dev.berth.topology.CellConfig;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Predicate;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.RandomGenerator;
import net.jqwik.api.Shrinkable;

/** What the generators make of a property that is false. */
class ShrinkingTest {
  /** Takes jqwik's own steps, without its limit on time. */
  private static <T> T smallest(Arbitrary<T> values, Predicate<T> fails) {
    RandomGenerator<T> generator = values.generator(1000);
    Predicate<Shrinkable<T>> failing = each -> fails.test(each.value());
    Optional<Shrinkable<T>> next =
        generator.stream(new Random(1)).limit(1000).filter(failing).findFirst();
    Shrinkable<T> last = next.orElseThrow();
    while (next.isPresent()) {
      Shrinkable<T> current = next.get();
      last = current;
      next =
          current
              .shrink()
              .filter(each -> each.distance().compareTo(current.distance()) < 0)
              .filter(failing)
              .findFirst();
    }
    return last.value();
  }

  @Example
  void node_keepsOnlyWhatTheFailureNeeds() {
    assertThat(smallest(Generators.nodes(), node -> node.gpus().size() > 2))
        .isEqualTo(Node.builder("node").cpu("8").memory("16Gi").gpus(4, "T4", "16Gi").build());
  }

  @Example
  void pod_keepsOnlyWhatTheFailureNeeds() {
    assertThat(
            smallest(
                Generators.pods(), pod -> !pod.gpuClaims().isEmpty() && !pod.hostPorts().isEmpty()))
        .isEqualTo(
            Pod.builder("pod").label("app", "web").gpus(1).hostPort(HostPort.of(80)).build());
  }

  @Example
  void history_shrinksToOneNodeAndAnEventForEachPod() {
    List<SchedulerEvent> events =
        smallest(
            Generators.events(1, 6),
            history -> {
              Scheduler scheduler = Scheduler.builder().build();
              history.forEach(event -> event.applyTo(scheduler));
              return scheduler.snapshot().placements().size() > 1;
            });
    assertThat(events)
        .hasSize(3)
        .first()
        .asString()
        .isEqualTo("put 1 nodes, repeating [n0 (cpu 8, memory 16Gi)]");
  }

  @Example
  void gang_shrinksToTheFewestPlainMembers() {
    Gang gang = smallest(DispatchGenerators.gangs(), each -> each.members().size() > 2);
    assertThat(gang.members())
        .hasSize(3)
        .allSatisfy(
            member -> assertThat(member.pod().gpuClaims()).containsExactly(GpuClaim.whole(1)));
    assertThat(gang.within()).isEmpty();
  }

  @Example
  void cells_shrinkToOneRack() {
    CellConfig cells =
        smallest(DispatchGenerators.cells(), each -> each.chains().get(0).quotas().size() > 1);
    assertThat(cells.chains())
        .singleElement()
        .satisfies(
            chain -> {
              assertThat(chain.nodes()).hasSize(2);
              assertThat(chain.quotas()).hasSize(2);
            });
  }
}
