package dev.berth.gang.internal.preemption;

import dev.berth.core.decision.Reason;
import dev.berth.core.internal.ledger.Ledger;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Something that victims use up together: a disruption budget, a gang's extras, or what a queue has
 * borrowed. Draws on it roll back with the ledger.
 */
final class Allowance {
  /** The unit of a draw that uses the allowance up without being bound by it. */
  static final long UNBOUND = Long.MAX_VALUE;

  /**
   * One victim's part.
   *
   * @param unit how much of it cannot be split. The set is allowed while, with the largest unit put
   *     back, something is left. So a gang may go that takes its queue over the guarantee
   */
  record Draw(Allowance allowance, long amount, long unit) {
    /** Whether it is allowed by itself. */
    boolean fits() {
      return unit == UNBOUND || amount - unit < allowance.size;
    }

    boolean overdraws() {
      return unit != UNBOUND && amount > allowance.size;
    }
  }

  private final long size;
  private final @Nullable Supplier<Reason> obstacle;
  private long drawn;
  private long largestUnit;

  /** The obstacle is what to tell a user whose plan this stops; null if that would be no news. */
  Allowance(long size, @Nullable Supplier<Reason> obstacle) {
    this.size = size;
    this.obstacle = obstacle;
  }

  /** Adds a draw, or with a sign of -1 gives it back. */
  void draw(Draw draw, int sign, Ledger ledger) {
    long drawnBefore = drawn;
    long unitBefore = largestUnit;
    ledger.onRollback(
        () -> {
          drawn = drawnBefore;
          largestUnit = unitBefore;
        });
    drawn += sign * draw.amount;
    largestUnit = draw.unit == UNBOUND ? largestUnit : Math.max(largestUnit, draw.unit);
  }

  boolean holds(boolean mayStraddle) {
    return largestUnit == 0 || drawn - (mayStraddle ? largestUnit : 1) < size;
  }

  @Nullable Reason obstacle() {
    return obstacle == null ? null : obstacle.get();
  }

  boolean isObstacle() {
    return obstacle != null;
  }

  /**
   * Whether some draws are allowed, if none but one of so large a unit may be what overdraws it.
   */
  boolean allows(long total, long unit) {
    return total - unit < size;
  }

  /** Equal for states that allow the same further draws. */
  List<Object> state() {
    return List.of(this, drawn, largestUnit);
  }
}
