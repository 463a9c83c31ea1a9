package dev.berth.queue;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.LedgerListener;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.Ask;
import dev.berth.gang.internal.Job;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The configured queues as a listener of the ledger. The root and each parent have one more leaf,
 * without a guarantee, for pods whose queue is not there; the root's serves gangs that name none.
 */
final class Tree implements LedgerListener {
  private static final Queue UNLIMITED = Queue.builder("-").build();

  final Branch root = new Branch("", UNLIMITED, -1);
  final Branch unnamed;

  /** By full name, parents before their children. */
  final Map<String, Branch> named = new LinkedHashMap<>();

  private final Map<Branch, Branch> strays = new HashMap<>();
  private final Tally cluster = new Tally();
  private boolean resized;
  private int size;

  /**
   * A hash of the usage that guarantees are judged on. A trial that is undone leaves it as it was.
   */
  private long fingerprint;

  Tree(List<Queue> topLevel) {
    Queue.checkSiblings("the top level", topLevel);
    unnamed = grow(root, topLevel, List.of());
  }

  /** Returns the leaf for strays. */
  private Branch grow(Branch parent, List<Queue> queues, List<Branch> above) {
    for (Queue queue : queues) {
      String name = above.isEmpty() ? queue.name() : parent.name + "." + queue.name();
      Branch branch = new Branch(name, queue, size++);
      named.put(name, branch);
      parent.children.add(branch);
      if (queue.children().isEmpty()) {
        setPath(branch, above);
      } else {
        List<Branch> line = Stream.concat(above.stream(), Stream.of(branch)).toList();
        strays.put(branch, grow(branch, queue.children(), line));
      }
    }
    Branch stray = new Branch(above.isEmpty() ? "" : parent.name + ".", UNLIMITED, size++);
    parent.children.add(stray);
    setPath(stray, above);
    return stray;
  }

  /** A parent's sum does not bind a leaf in a resource that only its siblings are guaranteed. */
  private static void setPath(Branch leaf, List<Branch> above) {
    List<Promise> upwards = new ArrayList<>(List.of(new Promise(leaf, leaf.guaranteed)));
    Resources below = leaf.guaranteed;
    for (Branch ancestor : Lists.reverse(above)) {
      Resources amounts = ancestor.guaranteed;
      for (Resource name : ancestor.guaranteed.names()) {
        boolean applies =
            below.isEmpty() || below.has(name) || ancestor.spec.guaranteed().has(name);
        amounts = applies ? amounts : amounts.without(name);
      }
      upwards.add(new Promise(ancestor, amounts));
      below = amounts;
    }
    leaf.path = List.copyOf(Lists.reverse(upwards));
    leaf.promised = !below.isEmpty();
  }

  /** Returns the leaf to which the pods of a queue, configured or not, are charged. */
  Branch leaf(String queue) {
    Branch found = named.get(queue);
    for (int dot = queue.indexOf('.'); dot > 0 && !named.containsKey(queue); ) {
      Branch ancestor = named.get(queue.substring(0, dot));
      found = ancestor == null ? found : ancestor;
      dot = ancestor == null ? -1 : queue.indexOf('.', dot + 1);
    }
    return found == null ? unnamed : found.isLeaf() ? found : requireNonNull(strays.get(found));
  }

  Branch leaf(Job job) {
    return leaf(job.terms().queue());
  }

  long fingerprint() {
    return fingerprint;
  }

  void refresh() {
    root.refresh(cluster, resized);
    resized = false;
  }

  /** Returns those of the leaves' names that are given, in the order of their turns. */
  List<String> order(Collection<String> leaves) {
    refresh();
    List<String> under = new ArrayList<>(leaves.size());
    List<String> rest = new ArrayList<>(leaves.size());
    collect(root, leaves, under, rest);
    under.addAll(rest);
    return under;
  }

  private static void collect(
      Branch parent, Collection<String> wanted, List<String> under, List<String> rest) {
    for (Branch child : parent.children) {
      List<String> into = child.underGuarantee() ? under : rest;
      if (!child.isLeaf()) {
        collect(child, wanted, under, into);
      } else if (wanted.contains(child.name)) {
        into.add(child.name);
      }
    }
  }

  @Override
  public void added(Allocation allocation, NodeState node) {
    book(allocation, 1);
  }

  @Override
  public void removed(Allocation allocation, NodeState node) {
    book(allocation, -1);
  }

  private void book(Allocation allocation, int sign) {
    boolean permanent = allocation.pod().kind().permanent();
    if (!(allocation.owner() instanceof Job job) || (permanent && job.terms().queue().isEmpty())) {
      return;
    }
    Branch leaf = leaf(job);
    Resources cost = Ask.cost(allocation);
    charge(leaf, cost, allocation.state(), sign);
    if (!permanent && allocation.state() != Placement.State.TERMINATING) {
      for (Promise promise : leaf.path) {
        promise.queue().uncovered += promise.concerns(cost) ? 0 : sign;
      }
      Tally alike = leaf.byPriority.computeIfAbsent(job.priority(), unused -> new Tally());
      alike.add(cost, sign);
      if (alike.pods() == 0) {
        leaf.byPriority.remove(job.priority());
      }
    }
  }

  /** Adds to the usage of a leaf and its ancestors, or with a sign of -1 takes from it. */
  void charge(Branch leaf, Resources cost, Placement.State state, int sign) {
    boolean stays = state != Placement.State.TERMINATING;
    for (Promise promise : leaf.path) {
      Branch queue = promise.queue();
      queue.used.add(cost, sign);
      if (stays) {
        queue.staying.add(cost, sign);
        queue.stale = true;
      }
      if (Job.isLive(state)) {
        queue.live.add(cost, sign);
      }
    }
    root.stale |= stays;
    if (stays && leaf.promised) {
      long key = (2L * leaf.position + (Job.isLive(state) ? 1 : 0) + 1) << Integer.SIZE;
      long mixed = (key + cost.hashCode()) * 0x9E3779B97F4A7C15L;
      fingerprint += sign * (mixed ^ (mixed >>> Integer.SIZE));
    }
  }

  @Override
  public void nodeChanged(NodeState before, NodeState after) {
    if (before.known()) {
      cluster.add(before.node().allocatable(), -1);
    }
    if (after.known()) {
      cluster.add(after.node().allocatable(), 1);
    }
    resized = true;
  }
}
