package dev.berth.benchmarks.mig;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MigRefusalsTest {
  @ParameterizedTest
  @EnumSource(MigStream.Mix.class)
  void berth_refusesFewerThanFirstFit(MigStream.Mix mix) {
    MigStream stream = new MigStream(7, 4000, 32, 0.85, mix);

    assertThat(stream.playOn(new BerthPlacer(4, 8)).requests())
        .isPositive()
        .isLessThan(stream.playOn(new FirstFit(32)).requests());
  }

  @Test
  void firstFit_fillsACard_andFreesWhatLeaves() {
    FirstFit card = new FirstFit(1);

    assertThat(card.place(0, "4g.40gb") && card.place(1, "2g.20gb") && card.place(2, "1g.20gb"))
        .isTrue();
    assertThat(card.place(3, "1g.10gb")).isFalse();
    card.release(0);
    assertThat(card.place(4, "3g.40gb")).isTrue();
  }
}
