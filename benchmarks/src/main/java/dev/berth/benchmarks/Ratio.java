package dev.berth.benchmarks;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The time of one side over that of another.
 *
 * @param obstacle why it cannot be measured here, if it cannot
 */
record Ratio(
    String name, Side over, Side under, String target, Supplier<Optional<String>> obstacle) {
  /** The headline figure, and the lower side of most ratios. Every full run measures it. */
  static final Side PLAIN = new Side(PlainBenchmark.class, "placeAndRelease");

  static final List<Ratio> ALL =
      List.of(
          new Ratio(
              "fenzoOverBerth",
              new Side(FenzoBenchmark.class, "fenzo"),
              new Side(FenzoBenchmark.class, "berth"),
              ">= 500"),
          new Ratio(
              "nodes100kOver5k",
              new Side(PlainBenchmark.class, "placeAndRelease", Map.of("nodes", "100000")),
              PLAIN,
              "<= 3"),
          new Ratio(
              "newShapesOverPlain",
              new Side(NewShapesBenchmark.class, "placeAndRelease"),
              PLAIN,
              "<= 4"),
          new Ratio(
              "spreadOverPlain", new Side(SpreadBenchmark.class, "placeAndRelease"), PLAIN, "<= 8"),
          new Ratio("refusalOverPlain", new Side(RefusalBenchmark.class, "refuse"), PLAIN, "<= 20"),
          new Ratio("tenantOverPlain", new Side(TenantBenchmark.class, "pod"), PLAIN, "<= 5"),
          new Ratio("gang64OverPlain", new Side(TenantBenchmark.class, "gang64"), PLAIN, "<= 300"),
          new Ratio(
              "preemptingGang64OverPlain",
              new Side(PreemptionBenchmark.class, "gang64"),
              PLAIN,
              "<= 3000"),
          new Ratio("backlog100kOver1k", backlog(100_000), backlog(1_000), "<= 3"),
          new Ratio(
              "packingOverBestFit",
              new Side(PackingBenchmark.class, "berth"),
              new Side(PackingBenchmark.class, "bestFit"),
              "<= 30",
              PackingBenchmark::obstacle));

  Ratio(String name, Side over, Side under, String target) {
    this(name, over, under, target, Optional::empty);
  }

  private static Side backlog(int waiting) {
    return new Side(BacklogBenchmark.class, "finishAndStart", Map.of("waiting", "" + waiting));
  }
}
