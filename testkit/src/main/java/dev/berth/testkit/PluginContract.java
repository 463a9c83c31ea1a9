package dev.berth.testkit;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.Plugin;
import dev.berth.core.plugin.Score;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Supplier;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.JqwikException;
import net.jqwik.api.sessions.JqwikSession;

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
 * offered, and declares all that it reads. It cannot see outside data that stays the same
 * meanwhile. Later releases may try more cases and check more of the documented rules.
 */
public final class PluginContract {
  private static final int DEFAULT_CASES = 200;

  private final Supplier<? extends Plugin> factory;
  private final Samples samples;
  private final long seed;
  private final int cases;

  private PluginContract(
      Supplier<? extends Plugin> factory, Samples samples, long seed, int cases) {
    this.factory = requireNonNull(factory);
    this.samples = samples;
    this.seed = seed;
    this.cases = cases;
  }

  /** Tests a score, and its choice of cards if it has one. A score that learns is new each time. */
  public static PluginContract ofScore(Supplier<? extends Score> factory) {
    return new PluginContract(factory, Samples.standard(), 0, DEFAULT_CASES);
  }

  /** Tests a filter. A filter that learns is new each time. */
  public static PluginContract ofFilter(Supplier<? extends Filter> factory) {
    return new PluginContract(factory, Samples.standard(), 0, DEFAULT_CASES);
  }

  /** Gives most nodes this label, with one of the values. Give two or more, to tell them apart. */
  public PluginContract withNodeLabel(String key, String... values) {
    return with(samples.withNodeLabel(key, some("values", values)));
  }

  /** Gives most pods this label, with one of the values. Give two or more, to tell them apart. */
  public PluginContract withPodLabel(String key, String... values) {
    return with(samples.withPodLabel(key, some("values", values)));
  }

  /** Makes clusters of these in place of {@link Generators#nodes}. A repeat gets another name. */
  public PluginContract withNodes(Node... nodes) {
    return withNodes(Arbitraries.of(some("nodes", nodes)));
  }

  /** Like {@link #withNodes(Node...)}, from a generator. */
  public PluginContract withNodes(Arbitrary<Node> nodes) {
    return with(samples.withNodes(requireNonNull(nodes)));
  }

  /** Runs and places these in place of {@link Generators#pods}. A repeat gets another name. */
  public PluginContract withPods(Pod... pods) {
    return withPods(Arbitraries.of(some("pods", pods)));
  }

  /** Like {@link #withPods(Pod...)}, from a generator. */
  public PluginContract withPods(Arbitrary<Pod> pods) {
    return with(samples.withPods(requireNonNull(pods)));
  }

  /** Tries other cases. The default is 0, so every run within one release tries the same ones. */
  public PluginContract withSeed(long value) {
    return new PluginContract(factory, samples, value, cases);
  }

  /** Sets how many clusters are tried; 200 by default. */
  public PluginContract withCases(int count) {
    if (count < 1) {
      throw new IllegalArgumentException("cases is " + count + "; use 1 or more");
    }
    return new PluginContract(factory, samples, seed, count);
  }

  /**
   * Runs the test on the calling thread.
   *
   * @throws AssertionError with the broken rule, the smallest case found and the remedy. It is also
   *     thrown if the cases did not exercise the plugin: it never applied, always gave one answer,
   *     or asked for a node label that no node had. The wording may change.
   */
  public void verify() {
    Plugin plugin = requireNonNull(factory.get(), "the factory returned null");
    String subject = (plugin instanceof Score ? "score" : "filter") + " \"" + plugin.name() + "\"";
    Coverage coverage = new Coverage();
    boolean ownSession = startSession();
    try {
      Supplier<Trial> trials = samples.trials(new Random(seed));
      for (int i = 0; i < cases; i++) {
        Trial trial = trials.get();
        Optional<Breach> breach = Examination.of(factory, trial, coverage);
        if (breach.isPresent()) {
          throw smallest(subject, trial, breach.get());
        }
      }
    } finally {
      if (ownSession) {
        JqwikSession.finish();
      }
    }
    Optional<String> gap = coverage.gap();
    if (gap.isPresent()) {
      throw new AssertionError(subject + " was not really tested: " + gap.get());
    }
  }

  /** Generators work only in a session, and jqwik tells that one is open by refusing another. */
  private static boolean startSession() {
    try {
      JqwikSession.start();
      return true;
    } catch (JqwikException alreadyOpen) {
      return false;
    }
  }

  private AssertionError smallest(String subject, Trial failed, Breach found) {
    Trial trial = failed;
    Breach breach = found;
    for (boolean shrank = true; shrank; ) {
      shrank = false;
      for (Trial simpler : trial.simpler()) {
        Optional<Breach> again = Examination.of(factory, simpler, new Coverage());
        if (again.isPresent() && again.get().isLike(found)) {
          trial = simpler;
          breach = again.get();
          shrank = true;
          break;
        }
      }
    }
    return breach.report(subject, trial);
  }

  private PluginContract with(Samples other) {
    return new PluginContract(factory, other, seed, cases);
  }

  private static <T> List<T> some(String what, T[] items) {
    if (items.length == 0) {
      throw new IllegalArgumentException("there are no " + what + "; give at least one");
    }
    return List.of(items);
  }
}
