package dev.berth.gang;

import static dev.berth.gang.Rig.cards;
import static dev.berth.gang.Rig.gang;
import static dev.berth.gang.Rig.lone;
import static dev.berth.gang.Rig.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Score;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import java.io.IOException;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class FailingPluginsTest {
  private boolean mended;

  static Stream<Throwable> failures() {
    return Stream.of(
        new IllegalStateException(),
        new IOException(),
        new NoClassDefFoundError(),
        new AssertionError(),
        new StackOverflowError());
  }

  @ParameterizedTest
  @MethodSource("failures")
  void filterThatThrowsAnything_stopsItsGangAlone(Throwable failure) {
    assertContained(Profile.empty().plus(Filter.of("p", (pod, node) -> passes(pod, failure))));
  }

  @ParameterizedTest
  @MethodSource("failures")
  void scoreThatThrowsAnything_stopsItsGangAlone(Throwable failure) {
    assertContained(
        Profile.empty().plus(Score.of("p", (pod, node) -> passes(pod, failure) ? 1 : 0), 1));
  }

  @Test
  void pluginThatRunsOutOfMemory_undoesTheDispatch() {
    Error failure = new OutOfMemoryError("heap");
    Rig rig = rig(Profile.empty().plus(Filter.of("p", (pod, node) -> passes(pod, failure))));

    assertThatThrownBy(() -> rig.run(lone(cards("one", 1)), gang("w", 2, 1))).isSameAs(failure);

    assertThat(rig.dispatcher.snapshot().placements()).isEmpty();
    mended = true;
    assertThat(rig.run().started()).containsExactly("one", "w-0", "w-1");
  }

  @Test
  void orderThatThrowsInADispatch_undoesIt() {
    RuntimeException failure = new IllegalStateException("cannot compare");
    Dispatcher dispatcher = dispatcherWhoseOrderThrows(failure);

    assertThatThrownBy(() -> dispatcher.dispatch(Instant.EPOCH)).isSameAs(failure);
    dispatcher.withdraw("b");
    assertThat(dispatcher.dispatch(Instant.EPOCH))
        .singleElement()
        .isInstanceOfSatisfying(
            Action.Start.class, start -> assertThat(start.gang()).isEqualTo("a"));
  }

  @Test
  void runningOutOfMemoryOutsideAPlugin_endsTheDispatcher() {
    Error failure = new OutOfMemoryError("heap");
    Dispatcher dispatcher = dispatcherWhoseOrderThrows(failure);

    assertThatThrownBy(() -> dispatcher.dispatch(Instant.EPOCH)).isSameAs(failure);
    assertThatIllegalStateException()
        .isThrownBy(() -> dispatcher.withdraw("b"))
        .withMessageContaining("restart it from the records")
        .withCause(failure);
  }

  private static Dispatcher dispatcherWhoseOrderThrows(Throwable failure) {
    Comparator<Gang> order =
        (one, other) -> {
          if (!one.equals(other)) {
            throwUndeclared(failure);
          }
          return 0;
        };
    Dispatcher dispatcher = Dispatcher.builder().order(order).build();
    dispatcher.putNode(node("n", 8));
    dispatcher.submit(cards("a", 1));
    dispatcher.submit(cards("b", 1));
    return dispatcher;
  }

  private void assertContained(Profile profile) {
    Rig rig = rig(profile);

    assertThat(rig.run(lone(cards("one", 1)), gang("w", 2, 1)).started()).containsExactly("one");
    assertThat(rig.cause("w").code()).isEqualTo(ReasonCode.PLUGIN_FAILED);

    mended = true;
    rig.dispatcher.invalidate();
    assertThat(rig.run().started()).containsExactly("w-0", "w-1");
    assertThat(Stream.of("one", "w-0", "w-1").map(pod -> rig.placement(pod).gpus()))
        .doesNotHaveDuplicates();
  }

  private static Rig rig(Profile profile) {
    return new Rig(Dispatcher.builder().profile(profile), List.of(node("n", 8)));
  }

  private boolean passes(Pod pod, Throwable failure) {
    if (!mended && pod.name().equals("w-1")) {
      throwUndeclared(failure);
    }
    return true;
  }

  @SuppressWarnings("unchecked")
  private static <T extends Throwable> void throwUndeclared(Throwable failure) throws T {
    throw (T) failure;
  }
}
