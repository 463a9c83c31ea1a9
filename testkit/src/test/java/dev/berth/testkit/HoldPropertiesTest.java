package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Pod;
import java.time.Duration;
import java.time.Instant;
import java.util.Random;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.ShrinkingMode;

/** What holds do with default settings, under an endless stream of small jobs. */
@PropertyDefaults(edgeCases = EdgeCasesMode.NONE, shrinking = ShrinkingMode.OFF)
class HoldPropertiesTest {
  private static final int CARDS = SmallJobStream.CARDS_A_NODE;

  @Property(seed = "1", tries = 20)
  void largeGangStarts(@ForAll long seed) {
    Random random = new Random(seed);
    int nodes = 2 + random.nextInt(3);
    assertStarts(new SmallJobStream(nodes, random), nodes - random.nextInt(2));
  }

  @Property(seed = "2", tries = 20)
  void largeGangStarts_besideAPodThatNeverEnds(@ForAll long seed) {
    Random random = new Random(seed);
    int nodes = 2 + random.nextInt(3);
    assertStarts(withEndlessPod(nodes, random), nodes - 1);
  }

  /**
   * Turns of a twentieth of the wait, each at twice the wait of the last, add up to a tenth. Each
   * also lasts while the small jobs in its way end.
   */
  @Property(seed = "3", tries = 10)
  void idleRoomIsBounded_behindAPodThatNeverEnds(@ForAll long seed) {
    Random random = new Random(seed);
    int nodes = 1 + random.nextInt(3);
    SmallJobStream stream = withEndlessPod(nodes, random);
    stream.submit("large", nodes, Pod.builder("large").gpus(CARDS));
    while (stream.now.isBefore(Instant.EPOCH.plus(Duration.ofDays(40)))) {
      stream.step();
      Duration waited = Duration.between(Instant.EPOCH, stream.now);
      int turns = Long.SIZE - Long.numberOfLeadingZeros(waited.toHours() / 12);
      Duration allowed =
          waited.dividedBy(10).plusHours(1 + (long) turns * SmallJobStream.LONGEST_HOURS);
      assertThat(stream.idle.dividedBy((long) nodes * CARDS))
          .as("idle at %s", stream.now)
          .isLessThanOrEqualTo(allowed);
    }
  }

  private static SmallJobStream withEndlessPod(int nodes, Random random) {
    SmallJobStream stream = new SmallJobStream(nodes, random);
    Pod.Kind kind = random.nextBoolean() ? Pod.Kind.BATCH : Pod.Kind.SERVICE;
    stream.submit("endless", 1, Pod.builder("endless").gpus(1).kind(kind));
    stream.dispatcher.dispatch(stream.now);
    return stream;
  }

  /** At worst it needs a turn that outlasts the longest job, which its wait must first earn. */
  private static void assertStarts(SmallJobStream stream, int wholeNodes) {
    stream.step();
    stream.submit("large", wholeNodes, Pod.builder("large").gpus(CARDS));
    Instant latest = stream.now.plus(Duration.ofHours(2 * 20 * SmallJobStream.LONGEST_HOURS));
    while (!stream.runs("large")) {
      assertThat(stream.now).isBefore(latest);
      stream.step();
    }
  }
}
