package dev.berth.formats.internal.scenario;

import dev.berth.formats.internal.tree.Value;

/** The version of the formats of scenarios, policies and cell configurations. */
final class Versions {
  private static final int CURRENT = 1;

  private Versions() {}

  /** Comes before any other check, since a newer file may have keys that are unknown here. */
  static void check(Value document) {
    Value version = document.get("version");
    if (version.integerOr(CURRENT, 1, Integer.MAX_VALUE) > CURRENT) {
      throw version.error(
          "is "
              + version.text()
              + ", but this Berth reads version "
              + CURRENT
              + "; use a newer Berth");
    }
  }
}
