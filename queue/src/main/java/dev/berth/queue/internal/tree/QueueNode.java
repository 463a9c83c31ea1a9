package dev.berth.queue.internal.tree;

import com.google.common.collect.Lists;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.policy.Usage;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;

/** A queue in the live tree, with the usage of all that is at or below it. */
public final class QueueNode {
  private final String name;
  private final QueueSpec spec;
  private final int position;
  private final long statedCards;

  /** As stated, or with its cards raised to its fair share. */
  private Resources guaranteed;

  private final Map<String, UserUsage> users = new HashMap<>();
  private List<QueueNode> ancestors = List.of();
  private boolean limitsUsers;
  private boolean guaranteesModels;
  private double pastShare;
  private final List<Resource> guaranteedNames;
  private final List<Resource> limited;
  private final List<QueueNode> children = new ArrayList<>();
  private List<Guarantee> path = List.of();
  private boolean hasMaximum;

  /** For a leaf: what its evictable pods hold, by their gang's priority. */
  private final NavigableMap<Integer, ResourceSum> byPriority = new TreeMap<>();

  /** Every pod; those that are not terminating; and of these, those that are not reserved. */
  private final ResourceSum used = new ResourceSum();

  private final ResourceSum staying = new ResourceSum();
  private final ResourceSum live = new ResourceSum();

  /** How many evictable pods take nothing that the guarantee lists. */
  private int uncovered;

  /** Whether usage has changed since the figures below were worked out. */
  private boolean stale = true;

  private double dominantShare;
  private double filled;
  private double size;
  private boolean borrows;
  private boolean anyUnderGuarantee;
  private int borrowingChildren;

  QueueNode(String name, QueueSpec spec, int position, boolean reclaimsFairShare) {
    this.name = name;
    this.spec = spec;
    this.position = position;
    Resources stated = spec.effectiveGuarantee();
    this.statedCards = Math.min(Resources.MAX, Cards.total(stated));
    this.guaranteed = reclaimsFairShare ? stated.with(Resource.GPU, statedCards) : stated;
    this.guaranteedNames = guaranteed.names();
    this.limited = spec.max().names();
  }

  /** Makes it a leaf below these queues. */
  void setAncestors(List<QueueNode> above) {
    ancestors = above;
    updatePath();
    hasMaximum = path.stream().anyMatch(level -> !level.queue().limited.isEmpty());
    limitsUsers = path.stream().anyMatch(level -> level.queue().spec.limitsUsers());
    guaranteesModels = path.stream().anyMatch(Guarantee::listsModels);
  }

  /** Leaves must then {@link #updatePath}. */
  void setGuaranteedCards(long cards) {
    guaranteed = guaranteed.with(Resource.GPU, cards);
  }

  void updatePath() {
    List<Guarantee> upwards = new ArrayList<>(List.of(new Guarantee(this, guaranteed)));
    Resources below = guaranteed;
    for (QueueNode ancestor : Lists.reverse(ancestors)) {
      // A parent's sum does not bind a leaf in a resource that only its siblings are guaranteed.
      Resources amounts = ancestor.guaranteed;
      for (Resource resource : ancestor.guaranteed.names()) {
        boolean applies =
            below.isEmpty() || below.has(resource) || ancestor.spec.guaranteed().has(resource);
        amounts = applies ? amounts : amounts.without(resource);
      }
      upwards.add(new Guarantee(ancestor, amounts));
      below = amounts;
    }
    path = List.copyOf(Lists.reverse(upwards));
  }

  /** Adds a pod to this leaf and its ancestors, or with a sign of -1 takes it away. */
  void charge(Usage pod, int sign) {
    Resources cost = pod.cost();
    boolean stays = pod.state() != Placement.State.TERMINATING;
    boolean evictable = stays && !pod.permanent();
    for (Guarantee level : path) {
      QueueNode queue = level.queue();
      queue.used.add(cost, sign);
      if (stays) {
        queue.staying.add(cost, sign);
        queue.stale = true;
      }
      if (pod.isLive()) {
        queue.live.add(cost, sign);
      }
      if (!pod.gang().user().isEmpty() && (queue.equals(this) || queue.spec.limitsUsers())) {
        UserUsage user = queue.users.computeIfAbsent(pod.gang().user(), unused -> new UserUsage());
        user.charge(pod, sign);
        if (user.isEmpty()) {
          queue.users.remove(pod.gang().user());
        }
      }
      queue.uncovered += evictable && !level.concerns(cost) ? sign : 0;
    }
    if (evictable) {
      ResourceSum sum =
          byPriority.computeIfAbsent(pod.gang().priority(), unused -> new ResourceSum());
      sum.add(cost, sign);
      if (sum.pods() == 0) {
        byPriority.remove(pod.gang().priority());
      }
    }
  }

  void markStale() {
    stale = true;
  }

  /**
   * Updates the shares and the order of children, here and below. {@code all} includes queues whose
   * usage has not changed.
   */
  void refresh(
      ResourceSum cluster,
      ToDoubleFunction<QueueNode> past,
      Comparator<QueueNode> order,
      boolean all) {
    if (!stale && !all) {
      return;
    }
    stale = false;
    dominantShare = staying.dominantShareOf(cluster);
    pastShare = all ? past.applyAsDouble(this) : pastShare;
    size = (double) Math.max(staying.get(Resource.GPU), staying.pods());
    borrows = uncovered > 0;
    filled = -1;
    for (Resource resource : guaranteedNames) {
      long held = staying.get(resource);
      long due = guaranteed.get(resource);
      borrows |= held > due;
      filled = held == 0 && due == 0 ? filled : Math.max(filled, (double) held / (double) due);
    }
    filled = filled < 0 ? 1 : filled;
    borrowingChildren = 0;
    anyUnderGuarantee = filled < 1;
    for (QueueNode child : children) {
      child.refresh(cluster, past, order, all);
      borrowingChildren += child.borrows ? 1 : 0;
      anyUnderGuarantee |= child.anyUnderGuarantee;
    }
    // Nearly sorted already, so this is one pass.
    children.sort(order);
  }

  /** The full, dotted name. */
  public String name() {
    return name;
  }

  public QueueSpec spec() {
    return spec;
  }

  /** Its place in the order in which the queues were given. */
  public int position() {
    return position;
  }

  public Resources guaranteed() {
    return guaranteed;
  }

  /** The thousandths of cards that it is guaranteed, whatever its fair share. */
  public long statedCards() {
    return statedCards;
  }

  /** The resources that have a maximum. */
  public List<Resource> limited() {
    return limited;
  }

  /** In the order of their turns, once the tree is refreshed. */
  public List<QueueNode> children() {
    return children;
  }

  /** For a leaf: the guarantee of each queue from the top level down to itself. */
  public List<Guarantee> path() {
    return path;
  }

  /** For a leaf: whether any queue on its path has a guarantee. */
  public boolean hasGuarantee() {
    return !path.get(0).amounts().isEmpty();
  }

  /** For a leaf: whether any queue on its path has a maximum. */
  public boolean hasMaximum() {
    return hasMaximum;
  }

  public ResourceSum used() {
    return used;
  }

  public ResourceSum staying() {
    return staying;
  }

  public ResourceSum live() {
    return live;
  }

  public double dominantShare() {
    return dominantShare;
  }

  public double pastShare() {
    return pastShare;
  }

  /** For a leaf: whether any queue on its path has a limit for each user. */
  public boolean limitsUsers() {
    return limitsUsers;
  }

  /** For a leaf: whether any queue on its path is guaranteed a card model. */
  public boolean guaranteesModels() {
    return guaranteesModels;
  }

  /** Known for a leaf, and for a queue that limits users. */
  public UserUsage user(String user) {
    return users.getOrDefault(user, UserUsage.NONE);
  }

  public Set<String> users() {
    return users.keySet();
  }

  /** The largest fraction of its guarantee that it holds of any resource, or 1 without one. */
  public double filled() {
    return filled;
  }

  /** Its usage as one number that needs no cluster total: thousandths of cards, or pods if more. */
  public double size() {
    return size;
  }

  /** Whether it or any queue below it is under its guarantee. */
  public boolean anyUnderGuarantee() {
    return anyUnderGuarantee;
  }

  /** Whether some evictable pod takes nothing that the guarantee lists. */
  public boolean hasUncoveredPods() {
    return uncovered > 0;
  }

  boolean borrows() {
    return borrows;
  }

  /** Whether a child other than this one may hold more than its guarantee. */
  boolean siblingBorrows(QueueNode child) {
    return borrowingChildren > (child.borrows ? 1 : 0);
  }

  public boolean hasPriorityBelow(int priority) {
    return byPriority.lowerKey(priority) != null;
  }

  /** What this leaf's evictable pods of a lower priority hold, or of the same too. */
  public Resources heldBelow(int priority, boolean orSame) {
    Resources sum = Resources.none();
    for (ResourceSum held : byPriority.headMap(priority, orSame).values()) {
      sum = sum.plus(held.toResources());
    }
    return sum;
  }
}
