package dev.berth.queue.internal.tree;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.policy.FairShare;
import dev.berth.gang.internal.policy.JobView;
import dev.berth.gang.internal.policy.Usage;
import dev.berth.gang.internal.policy.UsageListener;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The configured queues, with their usage. The root and each parent have one more leaf, without a
 * guarantee, for pods whose queue is not there. The root's serves gangs that name none.
 */
public final class QueueTree implements UsageListener {
  private static final String DEFAULT = "default";

  private final QueueNode root = new QueueNode("", QueueSpec.UNLIMITED, -1, false);
  private final TreeSpec spec;
  private final List<QueueNode> all = new ArrayList<>();
  private final boolean chargesModels;
  private final boolean onlyCardsAndModels;
  private FairShare.@Nullable History history;
  private Object historyAt = "";
  private final QueueNode unnamed;
  private final Map<String, QueueNode> named = new LinkedHashMap<>();
  private final Map<QueueNode, QueueNode> orphanLeaves = new HashMap<>();
  private final ListMultimap<String, String> leavesByNamespace = ArrayListMultimap.create();
  private final Comparator<QueueNode> siblingOrder;
  private final ResourceSum cluster = new ResourceSum();

  /** Whether guarantees differ in the resources that they list. */
  private final boolean mixed;

  private final boolean anyGuarantee;
  private final boolean onlyCards;
  private boolean resized;

  private long fingerprint;

  public QueueTree(TreeSpec spec, Comparator<QueueNode> siblingOrder) {
    this.spec = spec;
    List<QueueSpec> topLevel = spec.topLevel();
    this.siblingOrder = siblingOrder;
    unnamed = build(root, topLevel, List.of());
    topLevel.forEach(queue -> indexNamespaces(queue.name(), queue, Set.of()));
    mixed =
        named.values().stream()
                .map(queue -> queue.guaranteed().names())
                .filter(names -> !names.isEmpty())
                .distinct()
                .count()
            > 1;
    anyGuarantee = root.children().stream().anyMatch(child -> !child.guaranteed().isEmpty());
    onlyCards =
        !mixed
            && root.children().stream()
                .allMatch(child -> child.guaranteed().without(Resource.GPU).isEmpty());
    onlyCardsAndModels =
        Iterables.all(all, queue -> Iterables.all(queue.guaranteed().names(), Cards::isCards));
    chargesModels =
        all.stream()
            .map(QueueNode::spec)
            .flatMap(queue -> Stream.of(queue.guaranteed(), queue.max(), queue.maxPerUser()))
            .anyMatch(amounts -> !Cards.modelsIn(amounts).isEmpty());
  }

  /** Returns the parent's leaf for pods whose queue is not there. */
  private QueueNode build(QueueNode parent, List<QueueSpec> queues, List<QueueNode> above) {
    for (QueueSpec queue : queues) {
      String name = above.isEmpty() ? queue.name() : parent.name() + "." + queue.name();
      QueueNode node = new QueueNode(name, queue, all.size(), spec.reclaimsFairShare());
      all.add(node);
      named.put(name, node);
      parent.children().add(node);
      if (queue.children().isEmpty()) {
        node.setAncestors(above);
      } else {
        List<QueueNode> ancestors = Stream.concat(above.stream(), Stream.of(node)).toList();
        orphanLeaves.put(node, build(node, queue.children(), ancestors));
      }
    }
    QueueNode orphans =
        new QueueNode(
            above.isEmpty() ? "" : parent.name() + ".",
            QueueSpec.UNLIMITED,
            all.size(),
            spec.reclaimsFairShare());
    all.add(orphans);
    parent.children().add(orphans);
    orphans.setAncestors(above);
    return orphans;
  }

  /**
   * Files each leaf under the namespaces that are listed for it, by itself or else by a queue
   * above. A leaf that lists a namespace itself is meant, rather than its siblings that list none.
   */
  private void indexNamespaces(String name, QueueSpec queue, Set<String> above) {
    Set<String> listed = queue.namespaces().isEmpty() ? above : queue.namespaces();
    if (queue.children().isEmpty()) {
      listed.forEach(namespace -> leavesByNamespace.put(namespace, name));
      return;
    }
    Set<String> inherited = new HashSet<>(listed);
    queue.children().forEach(child -> removeListed(child, inherited));
    queue.children().forEach(child -> indexNamespaces(name + "." + child.name(), child, inherited));
  }

  private static void removeListed(QueueSpec queue, Set<String> namespaces) {
    namespaces.removeAll(queue.namespaces());
    queue.children().forEach(child -> removeListed(child, namespaces));
  }

  /**
   * Returns the queues that a gang of these pods could mean if it names none: those that list its
   * first pod's namespace, or else the one named {@code default}. Daemon and foreign pods have
   * none.
   */
  public List<String> queuesFor(List<Pod> pods) {
    if (!pods.isEmpty() && Iterables.all(pods, pod -> pod.kind().permanent())) {
      return List.of();
    }
    List<String> listing =
        pods.isEmpty() ? List.of() : leavesByNamespace.get(pods.get(0).namespace());
    return listing.isEmpty() && named.containsKey(DEFAULT) ? List.of(DEFAULT) : listing;
  }

  /** By full name, parents before their children. */
  public Map<String, QueueNode> named() {
    return named;
  }

  /** Returns the leaf to which the pods of a queue, configured or not, are charged. */
  public QueueNode leaf(String queue) {
    QueueNode found = named.get(queue);
    if (found != null && found.children().isEmpty()) {
      return found;
    }
    for (int dot = queue.indexOf('.'); dot > 0 && !named.containsKey(queue); ) {
      QueueNode ancestor = named.get(queue.substring(0, dot));
      found = ancestor == null ? found : ancestor;
      dot = ancestor == null ? -1 : queue.indexOf('.', dot + 1);
    }
    return found == null
        ? unnamed
        : found.children().isEmpty() ? found : requireNonNull(orphanLeaves.get(found));
  }

  public QueueNode leaf(JobView job) {
    return leaf(job.spec().queue());
  }

  public boolean anyGuarantee() {
    return anyGuarantee;
  }

  /**
   * Returns the least depth on a leaf's path at which a queue beside it may be borrowing, or the
   * path's length. A queue also borrows what its guarantee does not list and another's does.
   */
  public int depthOfBorrowers(QueueNode leaf) {
    QueueNode parent = refreshed();
    int depth = 0;
    for (; depth < leaf.path().size(); depth++) {
      QueueNode queue = leaf.path().get(depth).queue();
      if (parent.siblingBorrows(queue) || mixed) {
        break;
      }
      parent = queue;
    }
    return depth;
  }

  /**
   * False if a queue surely holds nothing that could be reclaimed. Call {@link #refreshed} first.
   */
  public boolean mayBorrow(QueueNode queue) {
    return mixed || queue.borrows();
  }

  public boolean guaranteesOnlyCards() {
    return onlyCards;
  }

  public boolean guaranteesOnlyCardsAndModels() {
    return onlyCardsAndModels;
  }

  /** Whether any guarantee or maximum names a card model. */
  public boolean chargesModels() {
    return chargesModels;
  }

  public TreeSpec spec() {
    return spec;
  }

  /** Parents before their children, with the leaves for pods whose queue is not there. */
  public List<QueueNode> all() {
    return all;
  }

  public ResourceSum cluster() {
    return cluster;
  }

  public void use(FairShare.History value) {
    history = value;
  }

  /** The user is empty for the whole queue. */
  public double pastShare(QueueNode queue, String user) {
    return history == null || spec.halfLife() == null
        ? 0
        : history.of(new FairShare.Account(queue.name(), user));
  }

  public double presentShare(QueueNode leaf, String user) {
    return leaf.user(user).staying().dominantShareOf(cluster);
  }

  /** Sets each queue's guarantee of cards, in the order of {@link #all}. */
  public void setGuaranteedCards(long[] cards) {
    fingerprint += (long) Arrays.hashCode(cards) - Arrays.hashCode(guaranteedCards());
    all.forEach(queue -> queue.setGuaranteedCards(cards[queue.position()]));
    all.stream().filter(queue -> queue.children().isEmpty()).forEach(QueueNode::updatePath);
    resized = true;
  }

  public long[] guaranteedCards() {
    return all.stream().mapToLong(queue -> queue.guaranteed().get(Resource.GPU)).toArray();
  }

  /** A hash of the usage that guarantees are judged on. An undone trial leaves it as it was. */
  public long fingerprint() {
    return fingerprint;
  }

  /** Returns the root, with every queue's figures and order up to date. */
  public QueueNode refreshed() {
    Object version = history == null ? "" : history.version();
    root.refresh(
        cluster,
        queue -> queue.equals(root) ? 0 : pastShare(queue, ""),
        siblingOrder,
        resized || !version.equals(historyAt));
    historyAt = version;
    resized = false;
    return root;
  }

  @Override
  public void usageChanged(Usage pod, int sign) {
    if (pod.permanent() && pod.gang().queue().isEmpty()) {
      return;
    }
    QueueNode leaf = leaf(pod.gang().queue());
    leaf.charge(pod, sign);
    root.markStale();
    if (pod.state() != Placement.State.TERMINATING && leaf.hasGuarantee()) {
      long key = (2L * leaf.position() + (pod.isLive() ? 1 : 0) + 1) << Integer.SIZE;
      long mixed = (key + pod.cost().hashCode()) * 0x9E3779B97F4A7C15L;
      fingerprint += sign * (mixed ^ (mixed >>> Integer.SIZE));
    }
  }

  @Override
  public void capacityChanged(Resources allocatable, int sign) {
    cluster.add(allocatable, sign);
    resized = true;
  }
}
