package dev.berth.gang.model;

import com.google.common.collect.Maps;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Which of two gangs of one queue and priority goes first. Ties go by age. It must be pure, and a
 * consistent order at any one time. If {@link #compare} throws, so does the call that compared.
 */
@FunctionalInterface
public interface JobOrder {
  /** A gang as an order sees it, valid during one call. Berth implements this. */
  interface Entry {
    Gang gang();

    /** The time since it was submitted or last evicted. For a gang that runs, up to its start. */
    Duration waited();

    /** The card-seconds that it has had in all its runs. In a gang without cards, pods count. */
    double service();

    /** By how much its service grows each second. */
    double serviceRate();

    /** Its stated run time, less its present run and what checkpoints saved of earlier ones. */
    Optional<Duration> remaining();
  }

  /** Negative if the first goes first. */
  int compare(Entry one, Entry other);

  /**
   * Return false if two waiting gangs never change places as time passes. Like gangs are then tried
   * as one, which is much faster on a long backlog.
   */
  default boolean changesWhileWaiting() {
    return true;
  }

  /** Whether {@link #mayEvict} is asked at all. */
  default boolean preempts() {
    return false;
  }

  /**
   * Whether a waiting gang may evict one that runs. If so, each gang that goes before it must be
   * allowed to, and the victim must not be allowed to evict it in turn.
   */
  default boolean mayEvict(Entry waiting, Entry running) {
    return false;
  }

  /** How soon more gangs may be allowed to evict one that runs, if nothing else changes. */
  default Optional<Duration> reviewIn(Entry running) {
    return Optional.empty();
  }

  /**
   * The default: the oldest first, though in a configured queue the user with the least goes first.
   */
  static JobOrder age() {
    return StockOrder.AGE;
  }

  /** The oldest first, and nobody passes it unless it can never start or its user is at a limit. */
  static JobOrder strict() {
    return StockOrder.STRICT;
  }

  /** Shortest job first, by stated run time. Those that state none go last. */
  static JobOrder sjf() {
    return StockOrder.SJF;
  }

  /**
   * Shortest {@linkplain Entry#remaining remaining} time first. It evicts gangs that have longer.
   */
  static JobOrder srtf() {
    return StockOrder.SRTF;
  }

  /**
   * Least attained {@linkplain Entry#service service} first. It evicts gangs of a higher level. The
   * first level ends at 10 card-minutes, and each further one at four times as much.
   */
  static JobOrder las() {
    return StockOrder.LAS;
  }

  /** The five above, by name. */
  static Map<String, JobOrder> stock() {
    return Collections.unmodifiableMap(
        Maps.uniqueIndex(List.<JobOrder>of(StockOrder.values()), Object::toString));
  }
}
