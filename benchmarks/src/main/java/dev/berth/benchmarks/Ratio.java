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
          overPlain("newShapes", NewShapesBenchmark.class, "placeAndRelease", 4),
          overPlain("spread", SpreadBenchmark.class, "placeAndRelease", 8),
          overPlain("refusal", RefusalBenchmark.class, "refuse", 20),
          overPlain("devices", DevicesBenchmark.class, "placeAndRelease", 20),
          overPlain("tenant", TenantBenchmark.class, "pod", 5),
          overPlain("gang64", TenantBenchmark.class, "gang64", 300),
          overPlain("preemptingGang64", PreemptionBenchmark.class, "gang64", 3000),
          new Ratio("segmentsOverNone", segments(16), segments(0), "<= 2"),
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

  private static Ratio overPlain(
      String name, Class<? extends Timed> type, String method, int most) {
    return new Ratio(name + "OverPlain", new Side(type, method), PLAIN, "<= " + most);
  }

  private static Side backlog(int waiting) {
    return new Side(BacklogBenchmark.class, "finishAndStart", Map.of("waiting", "" + waiting));
  }

  private static Side segments(int size) {
    return new Side(SegmentsBenchmark.class, "gang", Map.of("segment", "" + size));
  }
}
