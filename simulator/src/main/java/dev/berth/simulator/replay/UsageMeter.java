package dev.berth.simulator.replay;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/** Follows the cards in use, stranded, held and waited for. A sign of 1 adds, and -1 takes away. */
final class UsageMeter {
  /** A stretch of time in which nothing changed. */
  record Span(long from, long to, long allocated, long fragmented, long held, long backlog) {}

  private static final class Cards {
    final long all;
    long used;

    Cards(long all) {
      this.all = all;
    }

    long fragmented() {
      return used == 0 ? 0 : Math.max(0, all - used);
    }
  }

  private final Map<String, Cards> nodes = new HashMap<>();
  private final List<Span> spans = new ArrayList<>();
  private final FairShares shares = new FairShares();
  private final long capacity;
  private long now;
  private long allocated;
  private long fragmented;
  private long held;
  private long backlog;

  UsageMeter(ReplayInput input) {
    for (Node node : input.nodes()) {
      nodes.put(node.name(), new Cards(node.allocatable().get(Resource.GPU)));
    }
    capacity = input.capacity();
    now = input.start();
  }

  void advance(long time) {
    if (time > now) {
      spans.add(new Span(now, time, allocated, fragmented, held, backlog));
      if (backlog > 0) {
        shares.advance(time - now);
      }
      now = time;
    }
  }

  void demand(JobRun job, int sign) {
    shares.change(job.team(), sign * job.cards(), 0);
  }

  void waiting(JobRun job, int sign) {
    backlog += sign * job.cards();
  }

  void held(long cards) {
    held = cards;
  }

  void hold(JobRun job, Placement placement, int sign) {
    Cards node = requireNonNull(nodes.get(placement.node()));
    long cards = sign * placement.gpuCost();
    fragmented -= node.fragmented();
    node.used += cards;
    fragmented += node.fragmented();
    allocated += cards;
    shares.change(job.team(), 0, cards);
  }

  /** Cuts off the end of a run in which every arriving job was rejected. */
  void endAt(long time) {
    spans.removeIf(span -> span.from() >= time);
    now = time;
  }

  long end() {
    return now;
  }

  FairShares shares() {
    return shares;
  }

  /** The mean over the time of some spans, in percent of all cards. */
  OptionalDouble mean(ToLongFunction<Span> cards, Predicate<Span> when) {
    return weightedMean(cards, span -> when.test(span) ? span.to() - span.from() : 0);
  }

  OptionalDouble meanIn(Window window, ToLongFunction<Span> cards) {
    return weightedMean(cards, span -> window.overlap(span.from(), span.to()));
  }

  /** Returns some card time in percent of all that the run had in the window. */
  OptionalDouble shareOf(Window window, double cardMillis) {
    long time = spans.stream().mapToLong(span -> window.overlap(span.from(), span.to())).sum();
    return percentOver((double) time, cardMillis);
  }

  private OptionalDouble weightedMean(ToLongFunction<Span> cards, ToLongFunction<Span> millis) {
    double area = 0;
    double time = 0;
    for (Span span : spans) {
      area += (double) cards.applyAsLong(span) * (double) millis.applyAsLong(span);
      time += (double) millis.applyAsLong(span);
    }
    return percentOver(time, area);
  }

  private OptionalDouble percentOver(double time, double area) {
    return time == 0 ? OptionalDouble.empty() : OptionalDouble.of(percent(area / time));
  }

  /** The mean in each of some equal steps, in percent of all cards. */
  List<Double> series(ToLongFunction<Span> cards, long start, long step, int steps) {
    double[] areas = new double[steps];
    for (Span span : spans) {
      for (long from = span.from(); from < Math.min(span.to(), start + steps * step); ) {
        int index = (int) ((from - start) / step);
        long to = Math.min(span.to(), start + (index + 1) * step);
        areas[index] += (double) cards.applyAsLong(span) * (double) (to - from);
        from = to;
      }
    }
    return Arrays.stream(areas).mapToObj(area -> percent(area / (double) step)).toList();
  }

  private double percent(double cards) {
    return 100 * cards / (double) capacity;
  }
}
