package dev.berth.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.berth.testkit.PluginContract;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TestingAScoreTest {
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void faultyScore_shrinksToTwoNodesAndOnePod_whateverTheSeed(long seed) {
    PluginContract contract = PluginContract.ofScore(TestingAScore.Roomiest::new).withSeed(seed);
    AssertionError error = catchThrowableOfType(AssertionError.class, contract::verify);
    assertThat(error).hasMessageContaining("reads more of the cluster than it declares");
    assertThat(error.getMessage().lines().filter(line -> line.startsWith("- ")))
        .zipSatisfy(
            List.of("- node", "- node", "- to place"),
            (line, start) -> assertThat(line).startsWith(start));
  }
}
