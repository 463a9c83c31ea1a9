package dev.berth.cli;

import dev.berth.formats.config.PluginCatalog;
import dev.berth.formats.internal.scenario.PluginFactories;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option of the commands whose policy may name the user's own plugins. */
final class PluginOptions {
  @Option(
      names = "--plugins",
      paramLabel = "JAR",
      description = "Your own filters and scores, for the policy to name. May be repeated.")
  private List<Path> jars = new ArrayList<>();

  private @Nullable PluginCatalog catalog;

  /** Loads the jars on first use. */
  PluginCatalog catalog() {
    if (catalog == null) {
      catalog = PluginCatalog.load(jars);
    }
    return catalog;
  }

  /** The same plugins, as the readers of scenarios take them. */
  PluginFactories factories() {
    return new PluginFactories(catalog().filters(), catalog().scores());
  }
}
