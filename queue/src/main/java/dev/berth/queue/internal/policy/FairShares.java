package dev.berth.queue.internal.policy;

import com.google.common.collect.Lists;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.policy.FairShare;
import dev.berth.queue.internal.tree.QueueNode;
import dev.berth.queue.internal.tree.QueueTree;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reports shares for the usage history, and divides the cards that queues may reclaim. */
public record FairShares(QueueTree tree) implements FairShare {
  private static final int BISECTIONS = 48;

  @Override
  public @Nullable Duration halfLife() {
    return tree.spec().halfLife();
  }

  @Override
  public void use(History history) {
    tree.use(history);
  }

  @Override
  public Map<Account, Double> shares() {
    Map<Account, Double> shares = new LinkedHashMap<>();
    for (QueueNode queue : tree.all()) {
      shares.put(new Account(queue.name(), ""), queue.staying().dominantShareOf(tree.cluster()));
      for (String user :
          queue.children().isEmpty() ? new TreeSet<>(queue.users()) : Set.<String>of()) {
        shares.put(new Account(queue.name(), user), tree.presentShare(queue, user));
      }
    }
    shares.values().removeIf(share -> share == 0);
    return shares;
  }

  @Override
  public void divide(Supplier<Map<String, Long>> waiting, Consumer<Runnable> onRollback) {
    if (!tree.spec().reclaimsFairShare()) {
      return;
    }
    QueueNode root = tree.refreshed();
    Map<String, Long> waits = waiting.get();
    double cards = (double) tree.cluster().get(Resource.GPU);
    // Children come after their parents.
    double[] demand = new double[tree.all().size()];
    for (QueueNode queue : Lists.reverse(tree.all())) {
      double wanted =
          !queue.children().isEmpty()
              ? queue.children().stream().mapToDouble(child -> demand[child.position()]).sum()
              : (double) waits.getOrDefault(queue.name(), 0L)
                  + (double) queue.staying().get(Resource.GPU);
      Resources max = queue.spec().max();
      demand[queue.position()] =
          max.has(Resource.GPU) ? Math.min(wanted, (double) max.get(Resource.GPU)) : wanted;
    }
    long[] before = tree.guaranteedCards();
    long[] shares = new long[before.length];
    divide(root, cards, demand, shares);
    if (!Arrays.equals(before, shares)) {
      onRollback.accept(() -> tree.setGuaranteedCards(before));
      tree.setGuaranteedCards(shares);
    }
  }

  /** Raises one level for all children until their demands take up the cards. */
  private void divide(QueueNode parent, double cards, double[] demand, long[] shares) {
    List<QueueNode> children =
        parent.children().stream().sorted(Comparator.comparingInt(QueueNode::position)).toList();
    double low = 0;
    double high =
        children.stream()
            .mapToDouble(child -> (cards + past(child)) / child.spec().weight())
            .max()
            .orElse(0);
    for (int i = 0; i < BISECTIONS; i++) {
      double level = (low + high) / 2;
      double taken = 0;
      for (QueueNode child : children) {
        taken += Math.min(demand[child.position()], shareAt(level, child, cards));
      }
      low = taken <= cards ? level : low;
      high = taken <= cards ? high : level;
    }
    for (QueueNode child : children) {
      double share = shareAt(high, child, cards);
      // In whole cards, so that the slow decay of history seldom changes anything.
      shares[child.position()] =
          Math.max(child.statedCards(), (long) (share + 1) / Gpu.WHOLE * Gpu.WHOLE);
      if (!child.children().isEmpty()) {
        divide(child, share, demand, shares);
      }
    }
  }

  private double shareAt(double level, QueueNode queue, double cards) {
    return Math.max(
        (double) queue.statedCards(), Math.min(cards, level * queue.spec().weight() - past(queue)));
  }

  private double past(QueueNode queue) {
    return queue.pastShare() * (double) tree.cluster().get(Resource.GPU);
  }
}
