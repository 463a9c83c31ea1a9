package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.statistics.Statistics;

/** Whenever a host dies, every job ends, no success runs again and no card is used twice. */
class CrashPropertiesTest {
  @Property(seed = "81", tries = 2, shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
  void aCrashBetweenAnyTwoWritesOrActs_losesNothing(@ForAll long seed) {
    int points = new CrashingHost(seed, point -> false, CrashingHost.Fault.NONE).run().points;
    assertThat(points).isGreaterThan(100);
    for (int i = 0; i < points; i++) {
      int fatal = i;
      new CrashingHost(seed, point -> point == fatal, CrashingHost.Fault.NONE).run();
    }
  }

  @Property(seed = "82", tries = 200, shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
  void crashAfterCrash_losesNothing(@ForAll long seed) {
    Set<String> causes = crashingOften(seed, CrashingHost.Fault.NONE).causes;
    for (String cause :
        List.of(
            "EVICTED PRIORITY",
            "EVICTED RECLAIM",
            "EVICTED CELL_OWNER",
            "REQUEUED START_FAILED",
            "REQUEUED FAILED",
            "STOPPED START_TIMEOUT",
            "STOPPED GANG_TIMEOUT",
            "STOPPED SUSPENDED",
            "STOPPED CANCELLED",
            "ENDED FAILED")) {
      Statistics.label(cause).collect(causes.contains(cause));
      Statistics.label(cause).coverage(count -> count.check(true).count(n -> n >= 5));
    }
  }

  @Example
  void eachCheck_failsOnAHostThatBreaksARule() {
    assertThat(failuresOf(CrashingHost.Fault.STORES_LATE))
        .anyMatch(text -> text.contains("an attempt starts once"));
    assertThat(failuresOf(CrashingHost.Fault.IGNORES_CHECKS))
        .anyMatch(text -> text.contains("every job ends"));
    assertThat(failuresOf(CrashingHost.Fault.CALLS_ALL_LOST))
        .anyMatch(text -> text.contains("a card is used twice"))
        .anyMatch(text -> text.contains("a success runs again"));
  }

  private static CrashingHost crashingOften(long seed, CrashingHost.Fault fault) {
    Random crashes = new Random(~seed);
    return new CrashingHost(seed, point -> crashes.nextInt(25) == 0, fault).run();
  }

  private static List<String> failuresOf(CrashingHost.Fault fault) {
    List<String> failures = new ArrayList<>();
    for (long seed = 0; seed < 40; seed++) {
      try {
        crashingOften(seed, fault);
      } catch (AssertionError e) {
        failures.add(String.valueOf(e.getMessage()));
      }
    }
    return failures;
  }
}
