package dev.berth.formats.config;

import dev.berth.formats.InputException;
import dev.berth.formats.internal.scenario.CellReader;
import dev.berth.topology.CellConfig;
import java.nio.file.Path;

/** Reads the configuration file of the HiveD scheduler. Thread-safe. */
public final class HivedConfig {
  private HivedConfig() {}

  /**
   * Reads a YAML or JSON file, in time proportional to its cells. The keys about HiveD's own server
   * are accepted and never used.
   *
   * @throws InputException whose {@linkplain InputException#problems problems} are all that is
   *     wrong with the file, in the order of their lines
   */
  public static CellConfig read(Path file) {
    return CellReader.read(file);
  }
}
