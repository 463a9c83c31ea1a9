package dev.berth.testkit;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.Plugin;
import dev.berth.core.plugin.Score;
import dev.berth.testkit.internal.contract.CaseGenerator;
import dev.berth.testkit.internal.contract.ContractRun;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;

/**
 * Tests that a {@link Filter} or {@link Score} keeps the rules on which the search relies. It works
 * in any test framework, and inside a jqwik property. Immutable.
 *
 * <pre>{@code
 * PluginContract.ofScore(DataNearby::new)
 *     .withNodeLabel("cached", "wiki", "books")
 *     .withPodLabel("dataset", "wiki", "books")
 *     .verify();
 * }</pre>
 *
 * <p>On small random clusters it checks that the plugin throws nothing, is pure, learns only in
 * {@link Plugin#onSubmit} and says so, scores within its range and bounds, chooses among the cards
 * offered, and declares all that it reads. It records each call on the views, so one that the
 * declaration does not cover fails even if no answer shows it. Some pods are in a {@linkplain
 * Pod#gang gang}. It cannot see outside data that stays the same meanwhile. Later releases may try
 * more cases and check more of the documented rules.
 */
public final class PluginContract {
  private static final int DEFAULT_CASES = 200;

  private final Supplier<? extends Plugin> factory;
  private final CaseGenerator generator;
  private final long seed;
  private final int cases;

  private PluginContract(
      Supplier<? extends Plugin> factory, CaseGenerator generator, long seed, int cases) {
    this.factory = requireNonNull(factory);
    this.generator = generator;
    this.seed = seed;
    this.cases = cases;
  }

  /** Tests a score, and its choice of cards if it has one. A score that learns is new each time. */
  public static PluginContract ofScore(Supplier<? extends Score> factory) {
    return new PluginContract(factory, standardCases(), 0, DEFAULT_CASES);
  }

  /** Tests a filter. A filter that learns is new each time. */
  public static PluginContract ofFilter(Supplier<? extends Filter> factory) {
    return new PluginContract(factory, standardCases(), 0, DEFAULT_CASES);
  }

  /** Gives most nodes this label, with one of the values. Give two or more, to tell them apart. */
  public PluginContract withNodeLabel(String key, String... values) {
    return with(generator.withNodeLabel(key, some("values", values)));
  }

  /** Gives most pods this label, with one of the values. Give two or more, to tell them apart. */
  public PluginContract withPodLabel(String key, String... values) {
    return with(generator.withPodLabel(key, some("values", values)));
  }

  /** Makes clusters of these in place of {@link Generators#nodes()}. A repeat gets another name. */
  public PluginContract withNodes(Node... nodes) {
    return withNodes(Arbitraries.of(some("nodes", nodes)));
  }

  /** Like {@link #withNodes(Node...)}, from a generator. */
  public PluginContract withNodes(Arbitrary<Node> nodes) {
    return with(generator.withNodes(requireNonNull(nodes)));
  }

  /** Runs and places these in place of {@link Generators#pods()}. A repeat gets another name. */
  public PluginContract withPods(Pod... pods) {
    return withPods(Arbitraries.of(some("pods", pods)));
  }

  /** Like {@link #withPods(Pod...)}, from a generator. */
  public PluginContract withPods(Arbitrary<Pod> pods) {
    return with(generator.withPods(requireNonNull(pods)));
  }

  /** Tries other cases. The default is 0, so every run within one release tries the same ones. */
  public PluginContract withSeed(long value) {
    return new PluginContract(factory, generator, value, cases);
  }

  /** Sets how many clusters are tried; 200 by default. */
  public PluginContract withCases(int count) {
    if (count < 1) {
      throw new IllegalArgumentException("cases is " + count + "; use 1 or more");
    }
    return new PluginContract(factory, generator, seed, count);
  }

  /**
   * Runs the test on the calling thread.
   *
   * @throws AssertionError with the broken rule, the smallest case found and the remedy. It is also
   *     thrown if the cases did not exercise the plugin: it never applied, always gave one answer,
   *     or asked for a node label that no node had. The wording may change.
   */
  public void verify() {
    new ContractRun(factory).verify(generator, seed, cases);
  }

  private static CaseGenerator standardCases() {
    return new CaseGenerator(
        Generators.nodes(), Generators.pods(), Map.of(), Map.of(), false, false);
  }

  private PluginContract with(CaseGenerator other) {
    return new PluginContract(factory, other, seed, cases);
  }

  private static <T> List<T> some(String what, T[] items) {
    if (items.length == 0) {
      throw new IllegalArgumentException("there are no " + what + "; give at least one");
    }
    return List.of(items);
  }
}
