package dev.berth.gang.internal.state;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.internal.policy.FairShare;
import dev.berth.gang.internal.undo.Undoable;
import dev.berth.gang.internal.undo.UndoableMap;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Each account's past share of the cluster, under exponential decay. A share stands from one
 * dispatch to the next, so the sum is exact and an entry changes only when its share does.
 */
public final class UsageHistory implements FairShare.History {
  /** An idle account is forgotten once its mean is below this. */
  private static final double NEGLIGIBLE = 1e-9;

  /**
   * One account.
   *
   * @param mean as of {@code since}
   * @param share from then on
   */
  public record Entry(double mean, double share, Instant since) {}

  private final Timers timers;
  private final UndoableMap<FairShare.Account, Entry> entries;
  private final Undoable<Optional<Duration>> halfLife;
  private Consumer<FairShare.Account> watcher = account -> {};
  private long restored;

  UsageHistory(Ledger ledger, Timers timers) {
    this.timers = timers;
    entries = new UndoableMap<>(ledger);
    halfLife = new Undoable<>(ledger, Optional.empty());
  }

  /** The watcher hears of each entry that changes, and of no undo. */
  public void watch(Consumer<FairShare.Account> only) {
    watcher = only;
  }

  public List<FairShare.Account> accounts() {
    return List.copyOf(entries.keys());
  }

  public @Nullable Entry entry(FairShare.Account account) {
    return entries.get(account);
  }

  public void restore(FairShare.Account account, Entry entry) {
    entries.put(account, entry);
    restored++;
  }

  /** What has decayed so far has done so under the old one. */
  void setHalfLife(@Nullable Duration next) {
    if (!halfLife.get().equals(Optional.ofNullable(next))) {
      for (FairShare.Account account :
          halfLife.get().isEmpty() ? List.<FairShare.Account>of() : List.copyOf(entries.keys())) {
        put(account, requireNonNull(entries.get(account)).share());
      }
      halfLife.set(Optional.ofNullable(next));
    }
  }

  /** Call at the end of a dispatch. Without a half-life, all is forgotten. */
  public void record(FairShare policy) {
    Map<FairShare.Account, Double> shares = halfLife.get().isEmpty() ? Map.of() : policy.shares();
    for (FairShare.Account account :
        entries.size() == 0 ? List.<FairShare.Account>of() : List.copyOf(entries.keys())) {
      if (!shares.containsKey(account)) {
        if (halfLife.get().isEmpty() || of(account) < NEGLIGIBLE) {
          entries.remove(account);
          watcher.accept(account);
        } else if (requireNonNull(entries.get(account)).share() > 0) {
          put(account, 0);
        }
      }
    }
    shares.forEach(
        (account, share) -> {
          Entry entry = entries.get(account);
          if (entry == null || entry.share() != share) {
            put(account, share);
          }
        });
  }

  private void put(FairShare.Account account, double share) {
    Entry before = entries.get(account);
    Instant since = before == null ? timers.now() : Comparators.max(before.since(), timers.now());
    entries.put(account, new Entry(of(account), share, since));
    watcher.accept(account);
  }

  @Override
  public double of(FairShare.Account account) {
    Entry entry = entries.size() == 0 ? null : entries.get(account);
    Duration half = halfLife.get().orElse(null);
    if (entry == null || half == null) {
      return 0;
    }
    long elapsed = Math.max(0, timers.now().toEpochMilli() - entry.since().toEpochMilli());
    double kept = StrictMath.pow(0.5, (double) elapsed / (double) half.toMillis());
    return entry.mean() * kept + entry.share() * (1 - kept);
  }

  @Override
  public Object version() {
    return halfLife.get().isEmpty() ? "" : List.of(timers.now(), restored);
  }
}
