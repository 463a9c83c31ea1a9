package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.Example;

/** See docs/soak.md. Set {@code soak.events} and {@code soak.seed} for a longer or another run. */
class SoakTest {
  @Example
  void everythingAtOnce() {
    int events = Integer.getInteger("soak.events", 30_000);
    Soak soak = new Soak(Long.getLong("soak.seed", 1), events);
    int from = Integer.getInteger("soak.from", 0);
    soak.run(from);
    System.out.print(soak.counts);
    assertThat(soak.needlessEvictions).isEmpty();
    if (SoakFeature.allAreOn() && from == 0) {
      assertThat(soak.counts.kinds()).containsAll(SoakCounts.EXPECTED);
    }
    assertThat(soak.counts.of(SoakCounts.BACKFILLED))
        .as("backfills")
        .isGreaterThan((events - from) / 2000);
  }
}
