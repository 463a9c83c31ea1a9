package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.Example;

/** See docs/soak.md. Set {@code soak.events} and {@code soak.seed} for a longer or another run. */
class SoakTest {
  @Example
  void everythingAtOnce() {
    int events = Integer.getInteger("soak.events", 30_000);
    Soak soak = new Soak(Long.getLong("soak.seed", 1), events);
    soak.run();
    System.out.print(soak.counts);
    assertThat(soak.needlessEvictions).isEmpty();
    if (SoakFeature.allAreOn()) {
      assertThat(soak.counts.kinds()).containsAll(SoakCounts.EXPECTED);
    }
    assertThat(soak.counts.of(SoakCounts.BACKFILLED)).as("backfills").isGreaterThan(events / 2000);
  }
}
