package dev.berth.gang.internal.placement;

import static com.google.common.base.Preconditions.checkState;

import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Engine;
import dev.berth.core.plugin.PluginException;
import dev.berth.core.plugin.SearchMode;
import dev.berth.gang.internal.job.Job;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Whether work may be skipped whose outcome is known, and the check that skipping it changes
 * nothing.
 */
public final class Shortcuts {
  private final Engine engine;
  private boolean suspended;

  Shortcuts(Engine engine) {
    this.engine = engine;
  }

  public boolean apply() {
    return !suspended && engine.profile().searchMode() != SearchMode.PLAIN_SCAN;
  }

  public boolean areChecked() {
    return !suspended && engine.profile().searchMode() == SearchMode.SELF_CHECK;
  }

  /**
   * In self-check mode, works an answer out again without shortcuts and undoes that.
   *
   * @throws IllegalStateException if the two differ
   */
  public void check(Job job, @Nullable Object answer, Supplier<@Nullable Object> inFull) {
    if (!areChecked()) {
      return;
    }
    suspended = true;
    try (Transaction trial = engine.ledger().begin()) {
      Object expected = inFull.get();
      trial.rollback();
      checkState(
          Objects.equals(answer, expected),
          "gang \"%s\": a shortcut gave %s and the full search %s; check what the plugins declare, and call invalidate when data that they read changes",
          job,
          answer,
          expected);
    } catch (PluginException e) {
      // The full search asks plugins more often, and has no answer if one fails.
    } finally {
      suspended = false;
    }
  }
}
