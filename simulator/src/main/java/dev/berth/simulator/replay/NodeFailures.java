package dev.berth.simulator.replay;

import dev.berth.core.model.Node;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;

/** Takes nodes down at random and brings them back. Every policy meets the same draws. */
final class NodeFailures {
  /** The mean time between one node's failures, and how long each lasts. */
  record Setting(long meanBetween, long repair, long seed) {}

  private record Outage(String node, long until) {}

  private final List<Node> nodes;
  private final Setting setting;
  private final Random random;
  private final Deque<Outage> outages = new ArrayDeque<>();
  private final Set<String> down = new HashSet<>();
  private double nextFailure;

  NodeFailures(ReplayInput input) {
    nodes = input.nodes();
    setting = input.failures().orElse(new Setting(0, 0, 0));
    // Random's first draws from neighbouring seeds are alike.
    random = new Random(setting.seed() * 0x9E3779B97F4A7C15L);
    nextFailure =
        input.failures().isPresent() ? (double) input.start() + gap() : Double.POSITIVE_INFINITY;
  }

  boolean anyDown() {
    return !down.isEmpty();
  }

  long nextEvent() {
    return Math.min(
        (long) nextFailure, outages.isEmpty() ? Long.MAX_VALUE : outages.element().until());
  }

  /** Returns the nodes that are back by now. */
  List<String> repair(long now) {
    List<String> repaired = new ArrayList<>();
    while (!outages.isEmpty() && outages.element().until() <= now) {
      repaired.add(outages.remove().node());
    }
    repaired.forEach(down::remove);
    return repaired;
  }

  /** Returns the nodes that fail now. While it is spared, the cluster only recovers. */
  List<String> fail(long now, boolean spared) {
    List<String> failed = new ArrayList<>();
    while ((long) nextFailure <= now) {
      String node = nodes.get(random.nextInt(nodes.size())).name();
      nextFailure += gap();
      if (!spared && down.add(node)) {
        outages.add(new Outage(node, now + setting.repair()));
        failed.add(node);
      }
    }
    return failed;
  }

  private double gap() {
    double mean = (double) setting.meanBetween() / nodes.size();
    return -StrictMath.log(1 - random.nextDouble()) * mean;
  }
}
