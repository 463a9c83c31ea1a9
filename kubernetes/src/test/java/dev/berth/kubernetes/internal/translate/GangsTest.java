package dev.berth.kubernetes.internal.translate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Pod;
import dev.berth.gang.model.Gang;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Fails when {@link Gang} gains an attribute that {@link Gangs#of} would drop. */
class GangsTest {
  private static final Gang FULL =
      Gang.builder("g")
          .member(Pod.builder("a").build())
          .minMember(1)
          .roleMinimum("r", 1)
          .priority(3)
          .queue("q")
          .tenant("t")
          .pinnedCell("c")
          .cardType("A100")
          .anyChain(true)
          .within("zone")
          .near("rack")
          .exclusive("rack")
          .user("u")
          .allowedNodes(List.of("n"))
          .runtime(Duration.ofHours(1))
          .preempts(false)
          .lazyPreemption(true)
          .submittedAt(Instant.EPOCH)
          .build();
  private static final Gang PLAIN =
      Gang.builder("g").member(Pod.builder("b").build()).movable(true).build();

  /** Its controller runs a pod again, so no manifest gives requeues or retries. */
  static Stream<Method> attributes() {
    return Stream.of(Gang.class.getMethods())
        .filter(
            method -> Modifier.isAbstract(method.getModifiers()) && method.getParameterCount() == 0)
        .filter(method -> !List.of("name", "maxRequeues", "maxRetries").contains(method.getName()));
  }

  private static TranslatedPod pending(Gang gang) {
    return new TranslatedPod(
        TranslatedPod.Phase.PENDING,
        gang,
        Optional.empty(),
        Optional.empty(),
        Optional.empty(),
        Optional.empty(),
        false,
        Optional.empty(),
        Ownership.NONE,
        false,
        List.of());
  }

  @ParameterizedTest
  @MethodSource("attributes")
  void of_keepsWhatOnePodStates(Method attribute) throws ReflectiveOperationException {
    Gang joined = Gangs.of(List.of(pending(PLAIN), pending(FULL)));
    Gang expected = FULL.toBuilder().member(PLAIN.members().get(0)).build();

    assertThat(attribute.invoke(FULL)).as("set it in FULL").isNotEqualTo(attribute.invoke(PLAIN));
    assertThat(attribute.invoke(joined)).isEqualTo(attribute.invoke(expected));
  }
}
