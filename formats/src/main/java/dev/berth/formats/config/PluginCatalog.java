package dev.berth.formats.config;

import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.Plugin;
import dev.berth.core.plugin.Score;
import dev.berth.formats.InputException;
import dev.berth.formats.internal.scenario.PluginFactories;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * The filters and scores that a {@link Policy} may name: the stock scores, and your own. Immutable.
 *
 * <pre>{@code
 * PluginCatalog catalog =
 *     PluginCatalog.load(List.of(Path.of("my-plugins.jar")))
 *         .withScore("dataNearby", args -> new DataNearby(args.getOrDefault("label", "cached")));
 * Policy policy = Policy.read(file, catalog);
 * }</pre>
 *
 * <p>A factory is called for each profile, on any thread, and must return a new plugin if that
 * learns. It is given the entry's {@code args} as they were typed, and throws {@link
 * IllegalArgumentException} to refuse them. An argument that it does not look up is refused for it.
 */
public final class PluginCatalog {
  private static final String STOCK = "a stock score";

  private final Factories<Filter> filters;
  private final Factories<Score> scores;

  private PluginCatalog(Factories<Filter> filters, Factories<Score> scores) {
    this.filters = filters;
    this.scores = scores;
  }

  /** Returns the stock scores. The standard filters are always on, and have no names here. */
  public static PluginCatalog stock() {
    Factories<Score> scores = Factories.none("score", Score::named);
    scores = scores.reserving(PluginFactories.DEFAULT_SCORES, "the default profile");
    for (var stock : PluginFactories.stock().scores().entrySet()) {
      scores = scores.plus(stock.getKey(), STOCK, stock.getValue());
    }
    return new PluginCatalog(Factories.none("filter", Filter::named), scores);
  }

  /**
   * Returns the stock scores and the plugins of these jars, whose code then runs with all the
   * rights of this process. Each jar has a class loader of its own, and is read once.
   *
   * <p>A jar lists its classes in {@code META-INF/services/dev.berth.core.plugin.Filter} or {@code
   * ...Score}, as {@link java.util.ServiceLoader} asks. Each is public, has a public constructor
   * without parameters, and goes by its {@link Plugin#name}. To take {@code args} it also has a
   * public constructor with a {@code Map<String, String>}.
   *
   * @throws InputException if a jar cannot be read, lists no plugin, lists one that cannot be made,
   *     or uses a name that is taken
   */
  public static PluginCatalog load(List<Path> jars) {
    PluginCatalog catalog = stock();
    Set<Path> seen = new HashSet<>();
    for (Path path : jars) {
      if (seen.add(path.toAbsolutePath().normalize())) {
        PluginJar jar = new PluginJar(path);
        catalog =
            new PluginCatalog(
                jar.addTo(catalog.filters, Filter.class), jar.addTo(catalog.scores, Score.class));
      }
    }
    return catalog;
  }

  /**
   * Returns a copy with one more filter, which appears under this name in reasons too.
   *
   * @throws IllegalArgumentException if the name is blank, or another filter has it
   */
  public PluginCatalog withFilter(
      String name, Function<Map<String, String>, ? extends Filter> factory) {
    return new PluginCatalog(filters.plus(name, "a filter added from Java", factory), scores);
  }

  /**
   * Returns a copy with one more score, which appears under this name in explanations too.
   *
   * @throws IllegalArgumentException if the name is blank or {@code default}, or another score has
   *     it
   */
  public PluginCatalog withScore(
      String name, Function<Map<String, String>, ? extends Score> factory) {
    return new PluginCatalog(filters, scores.plus(name, "a score added from Java", factory));
  }

  /** Each filter's factory by name, in the order they were added. */
  public Map<String, Function<Map<String, String>, Filter>> filters() {
    return filters.byName();
  }

  /** Each score's factory by name. The stock ones come first, with their default settings. */
  public Map<String, Function<Map<String, String>, Score>> scores() {
    return scores.byName();
  }
}
