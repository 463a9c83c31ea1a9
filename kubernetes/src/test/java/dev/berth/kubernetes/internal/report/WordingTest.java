package dev.berth.kubernetes.internal.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Shortage;
import dev.berth.core.model.Resource;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Fails when {@link Reason} gains an attribute that {@link Wording#readable} would drop. */
class WordingTest {
  private static final Reason PLAIN = Reason.of(ReasonCode.INSUFFICIENT_RESOURCE, "", "other");
  private static final Reason FULL =
      Reason.of(ReasonCode.INSUFFICIENT_RESOURCE, "cpu", "short of cpu")
          .withNodeCount(2)
          .withShortage(new Shortage(Resource.CPU, 2, 1))
          .withEvictionCouldHelp(!PLAIN.evictionCouldHelp())
          .withNewNodesCouldHelp(!PLAIN.newNodesCouldHelp());

  static Stream<Method> attributes() {
    return Stream.of(Reason.class.getMethods())
        .filter(
            method -> Modifier.isAbstract(method.getModifiers()) && method.getParameterCount() == 0)
        .filter(method -> !method.getName().equals("code"));
  }

  @ParameterizedTest
  @MethodSource("attributes")
  void readable_keepsEveryAttribute(Method attribute) throws ReflectiveOperationException {
    Reason readable = Wording.readable(List.of(FULL)).get(0);

    assertThat(attribute.invoke(FULL)).as("set it in FULL").isNotEqualTo(attribute.invoke(PLAIN));
    assertThat(attribute.invoke(readable)).isEqualTo(attribute.invoke(FULL));
  }
}
