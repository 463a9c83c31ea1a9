package dev.berth.benchmarks.mig;

import java.util.Locale;

/** The program behind {@code benchmarks/mig}. */
public final class MigRefusals {
  private static final int NODES = 8;
  private static final int CARDS_EACH = 8;
  private static final int REQUESTS = 20_000;
  private static final String ROW = "%-6s %5s %18s %18s%n";

  private MigRefusals() {}

  public static void main(String[] args) {
    System.out.printf("Refused of %,d requests, and their memory slices%n", REQUESTS);
    System.out.printf(ROW, "mix", "load", "first fit", "Berth");
    for (MigStream.Mix mix : MigStream.Mix.values()) {
      for (double load : new double[] {0.8, 0.9, 1.0}) {
        MigStream stream =
            new MigStream(Long.getLong("seed", 1), REQUESTS, NODES * CARDS_EACH, load, mix);
        System.out.printf(
            ROW,
            mix.name().toLowerCase(Locale.ROOT),
            load,
            text(stream.playOn(new FirstFit(stream.cards()))),
            text(stream.playOn(new BerthPlacer(NODES, CARDS_EACH))));
      }
    }
  }

  private static String text(MigStream.Refusals refusals) {
    return String.format(Locale.ROOT, "%,d (%,d)", refusals.requests(), refusals.slices());
  }
}
