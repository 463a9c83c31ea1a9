package dev.berth.simulator.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Pod;
import dev.berth.gang.model.Gang;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Fails when {@link Gang} gains an attribute that {@link JobRun#withoutTenant} would drop. */
class JobRunTest {
  private static final Gang FULL =
      Gang.builder("g")
          .member(Pod.builder("a").build())
          .minMember(1)
          .roleMinimum("r", 1)
          .priority(3)
          .queue("q")
          .user("u")
          .tenant("t")
          .pinnedCell("c")
          .cardType("A100")
          .anyChain(true)
          .within("zone")
          .near("rack")
          .exclusive("rack")
          .allowedNodes(List.of("n"))
          .runtime(Duration.ofHours(1))
          .preempts(false)
          .maxRequeues(1)
          .maxRetries(1)
          .lazyPreemption(true)
          .movable(true)
          .submittedAt(Instant.EPOCH)
          .build();
  private static final Gang PLAIN = Gang.builder("g").build();

  /** Those about tenants, and the time and requeues, which a run sets itself. */
  private static final Set<String> DROPPED =
      Set.of(
          "tenant",
          "pinnedCell",
          "cardType",
          "anyChain",
          "lazyPreemption",
          "submittedAt",
          "maxRequeues");

  static Stream<Method> attributes() {
    return Stream.of(Gang.class.getMethods())
        .filter(
            method -> Modifier.isAbstract(method.getModifiers()) && method.getParameterCount() == 0)
        .filter(method -> !method.getName().equals("name"));
  }

  @ParameterizedTest
  @MethodSource("attributes")
  void withoutTenant_keepsTheRest(Method attribute) throws ReflectiveOperationException {
    Gang expected = DROPPED.contains(attribute.getName()) ? PLAIN : FULL;

    assertThat(attribute.invoke(FULL)).as("set it in FULL").isNotEqualTo(attribute.invoke(PLAIN));
    assertThat(attribute.invoke(JobRun.withoutTenant(FULL))).isEqualTo(attribute.invoke(expected));
  }
}
