package dev.berth.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.openjdk.jmh.annotations.Benchmark;

class RatiosTest {
  private static final Side SLOW = new Side(PlainBenchmark.class, "slow");
  private static final Side FAST = new Side(PlainBenchmark.class, "fast");
  private static final Map<Side, Double> NANOS =
      Map.of(SLOW, 9000.0, FAST, 500.0, Ratio.PLAIN, 2000.0);

  private final List<Side> measured = new ArrayList<>();
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();

  @Test
  void json_measuresASharedSideOnce() {
    assertThat(run("--json")).isZero();
    assertThat(out.toString(UTF_8).strip())
        .isEqualTo("{\"slow\": 4.50, \"fast\": 0.25, \"plainNanos\": 2000}");
    assertThat(measured).containsExactlyInAnyOrder(SLOW, FAST, Ratio.PLAIN);
  }

  @Test
  void table_showsBothSidesOfTheNamedRatioAlone() {
    assertThat(run("slow")).isZero();
    assertThat(out.toString(UTF_8)).containsSubsequence("slow", "4.50", "<= 5", "9,000", "2,000");
    assertThat(measured).containsExactly(SLOW, Ratio.PLAIN);
  }

  @Test
  void unknownName_listsTheChoicesAndMeasuresNothing() {
    assertThat(run("slow", "slw")).isEqualTo(2);
    assertThat(err.toString(UTF_8)).contains("\"slw\"", "slow | fast | plain");
    assertThat(out.size()).isZero();
    assertThat(measured).isEmpty();
  }

  @Test
  void ratioWithoutItsData_isLeftOutAndSaysWhy() {
    Ratio absent = new Ratio("absent", FAST, SLOW, "<= 1", () -> Optional.of("no file"));
    Ratios ratios = new Ratios(List.of(absent), this::measure);
    assertThat(
            ratios.run(
                List.of("--json"),
                new PrintStream(out, true, UTF_8),
                new PrintStream(err, true, UTF_8)))
        .isZero();
    assertThat(out.toString(UTF_8).strip()).isEqualTo("{\"plainNanos\": 2000}");
    assertThat(err.toString(UTF_8)).contains("absent is left out: no file");
  }

  @Test
  void everySide_namesABenchmark() {
    List<Side> sides = new ArrayList<>(List.of(Ratio.PLAIN));
    Ratio.ALL.forEach(ratio -> sides.addAll(List.of(ratio.over(), ratio.under())));
    for (Side side : sides) {
      assertThat(side.benchmark().getMethods())
          .as(side.toString())
          .anyMatch(
              m -> m.getName().equals(side.method()) && m.isAnnotationPresent(Benchmark.class));
    }
  }

  private int run(String... args) {
    List<Ratio> ratios =
        List.of(
            new Ratio("slow", SLOW, Ratio.PLAIN, "<= 5"),
            new Ratio("fast", FAST, Ratio.PLAIN, "<= 1"));
    return new Ratios(ratios, this::measure)
        .run(List.of(args), new PrintStream(out, true, UTF_8), new PrintStream(err, true, UTF_8));
  }

  private Side.Time measure(Side side) {
    measured.add(side);
    return new Side.Time(NANOS.get(side), 1);
  }
}
