package dev.berth.gang.internal;

import java.util.Collection;

/**
 * What victims cost, compared field by field.
 *
 * @param tier the gravest kind among them
 * @param level the highest priority in that tier, or for blockers the latest end
 * @param broken how many gangs stop
 * @param cards in thousandths
 * @param youth the sum of their places in the order of submission; the young have lost less work
 */
record Cost(int tier, long level, int broken, long cards, int pods, long youth)
    implements Comparable<Cost> {
  static final Cost NOTHING = new Cost(-1, 0, 0, 0, 0);

  Cost(int tier, long level, int broken, long cards, int pods) {
    this(tier, level, broken, cards, pods, 0);
  }

  static Cost of(Collection<Victim> victims) {
    Cost sum = NOTHING;
    for (Victim victim : victims) {
      sum = sum.plus(victim.cost());
    }
    return sum;
  }

  Cost plus(Cost other) {
    Cost graver = compareGravity(other) >= 0 ? this : other;
    return new Cost(
        graver.tier,
        graver.level,
        broken + other.broken,
        cards + other.cards,
        pods + other.pods,
        youth + other.youth);
  }

  int compareGravity(Cost other) {
    return tier != other.tier
        ? Integer.compare(tier, other.tier)
        : Long.compare(level, other.level);
  }

  @Override
  public int compareTo(Cost other) {
    int order = compareGravity(other);
    order = order != 0 ? order : Integer.compare(broken, other.broken);
    order = order != 0 ? order : Long.compare(cards, other.cards);
    order = order != 0 ? order : Integer.compare(pods, other.pods);
    return order != 0 ? order : Long.compare(other.youth, youth);
  }
}
