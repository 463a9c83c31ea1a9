package dev.berth.gang.internal.defrag;

import com.google.common.math.LongMath;
import org.jspecify.annotations.Nullable;

/**
 * What moves cost: the work lost counts first, then the gangs, then the cards.
 *
 * @param gpu in thousandths of cards
 */
public record Price(long work, int gangs, long gpu) implements Comparable<Price> {
  public static final Price NOTHING = new Price(0, 0, 0);

  public Price plus(Price other) {
    return new Price(LongMath.saturatedAdd(work, other.work), gangs + other.gangs, gpu + other.gpu);
  }

  /** Null stands for no plan, which everything beats. */
  boolean beats(@Nullable MovePlan plan) {
    return plan == null || compareTo(plan.price()) < 0;
  }

  @Override
  public int compareTo(Price other) {
    int order = Long.compare(work, other.work);
    order = order != 0 ? order : Integer.compare(gangs, other.gangs);
    return order != 0 ? order : Long.compare(gpu, other.gpu);
  }
}
