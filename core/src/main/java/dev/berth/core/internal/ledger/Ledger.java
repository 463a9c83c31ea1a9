package dev.berth.core.internal.ledger;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.SetMultimap;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Nodes and allocations. It books whatever it is told, inside a {@link Transaction}; deciding what
 * fits is the search's job. Nodes sit in slots, in the order they were first mentioned.
 */
public final class Ledger {
  private static final int FIRST_CAPACITY = 16;

  private final Map<String, Integer> slots = new HashMap<>();
  private final Map<String, Allocation> allocations = new HashMap<>();
  private final SetMultimap<Object, String> reservations = LinkedHashMultimap.create();
  private final List<LedgerListener> listeners = new ArrayList<>();
  private final List<Runnable> undoLog = new ArrayList<>();
  private final ChangeLog changes = new ChangeLog();
  private final ChangeLog lastingChanges = new ChangeLog();
  private NodeState[] nodes = new NodeState[0];
  private Columns columns = new Columns(0);
  private int slotCount;
  private int depth;

  /**
   * Undo positions: how many entries earlier calls logged, and where the open transaction began.
   */
  private long undoStart;

  private int openMark;

  private long layout;
  private long version;
  private long lastVersion;

  public Ledger() {
    reallocate(FIRST_CAPACITY);
  }

  /** Starts telling a listener of changes, after telling it of all that is here. */
  public void open(LedgerListener listener) {
    for (NodeState node : nodes()) {
      NodeState unknown = NodeState.unknown(node.name(), node.slot());
      NodeState replayed = node.known() ? unknown.on(node.node()) : unknown;
      if (node.known()) {
        listener.nodeChanged(unknown, replayed);
      }
      for (Allocation allocation : node.allocations()) {
        replayed = replayed.with(allocation);
        listener.added(allocation, replayed);
      }
    }
    listeners.add(listener);
  }

  public void close(LedgerListener listener) {
    listeners.remove(listener);
  }

  /** Exchanges listeners, either of which may be absent. Unlike open and close, it is undone. */
  public void replace(@Nullable LedgerListener old, @Nullable LedgerListener next) {
    List<LedgerListener> before = List.copyOf(listeners);
    onRollback(
        () -> {
          listeners.remove(next);
          before.stream().filter(listener -> listener.equals(old)).forEach(listeners::add);
        });
    listeners.remove(old);
    if (next != null) {
      open(next);
    }
  }

  /** Tells the listeners that the same nodes now lie in other domains. */
  public void regrouped() {
    listeners.forEach(LedgerListener::regrouped);
  }

  public Transaction begin() {
    Transaction transaction = new Transaction(this, undoLog.size(), openMark, ++depth, version);
    openMark = undoLog.size();
    return transaction;
  }

  public boolean inTransaction() {
    return depth > 0;
  }

  /** Makes a change as one transaction. */
  public <T> T atomically(Supplier<T> change) {
    try (Transaction transaction = begin()) {
      T result = change.get();
      transaction.commit();
      return result;
    }
  }

  /** Ties a change outside the ledger to the open transaction, and returns the entry's position. */
  public long onRollback(Runnable undo) {
    checkState(depth > 0, "the ledger changes only inside a transaction");
    undoLog.add(undo);
    return undoStart + undoLog.size() - 1;
  }

  /** Whether rolling back the innermost transaction would run the entry at a position. */
  public boolean wouldUndo(long position) {
    return position >= undoStart + openMark;
  }

  void undoTo(int mark, long versionThen) {
    while (undoLog.size() > mark) {
      undoLog.remove(undoLog.size() - 1).run();
    }
    version = versionThen;
  }

  void end(int endedDepth, int outerMark) {
    checkState(endedDepth == depth, "transactions end in the reverse order of their beginning");
    openMark = outerMark;
    if (--depth == 0) {
      undoStart += undoLog.size();
      undoLog.clear();
      if (slotCount > FIRST_CAPACITY && slots.size() < slotCount / 2) {
        compact();
      }
    }
  }

  public void add(Allocation allocation) {
    checkState(
        !allocations.containsKey(allocation.name()), "%s is booked already", allocation.name());
    int slot = slotFor(allocation);
    NodeState before = nodes[slot];
    onRollback(() -> unbook(allocation.name(), allocation, slot, before));
    book(allocation, slot, before.with(allocation));
  }

  /** Takes a pod off the books, and returns its allocation if it had one. */
  public @Nullable Allocation remove(String pod) {
    Allocation allocation = allocations.get(pod);
    if (allocation == null) {
      return null;
    }
    int slot = slotFor(allocation);
    NodeState before = nodes[slot];
    onRollback(() -> book(allocation, slot, before));
    unbook(pod, allocation, slot, before.without(allocation));
    if (!before.known() && before.allocationCount() == 1) {
      vacate(slot);
    }
    return allocation;
  }

  /** Books an allocation in place of any that its pod has. */
  public void put(Allocation allocation) {
    remove(allocation.name());
    add(allocation);
  }

  /** Adds a node or changes it. Its allocations stay, whatever its new size. */
  public void putNode(Node node) {
    int slot = slotFor(node.name());
    changeNode(slot, nodes[slot].on(node));
  }

  /** Removes a node with its allocations, and returns those. */
  public List<Allocation> removeNode(String name) {
    NodeState node = node(name);
    if (node == null) {
      return List.of();
    }
    node.allocations().forEach(allocation -> remove(allocation.name()));
    if (node.known()) {
      int slot = slotOf(name);
      changeNode(slot, NodeState.unknown(name, slot));
      vacate(slot);
    }
    return node.allocations();
  }

  /** Removes every reservation of one owner, and returns them. */
  public List<Allocation> cancelReservations(Object owner) {
    List<Allocation> cancelled = reservationsOf(owner);
    cancelled.forEach(allocation -> remove(allocation.name()));
    return cancelled;
  }

  /** Returns one owner's reservations, by pod name. */
  public List<Allocation> reservationsOf(Object owner) {
    if (!reservations.containsKey(owner)) {
      return List.of();
    }
    String[] pods = reservations.get(owner).toArray(new String[0]);
    Arrays.sort(pods);
    return List.copyOf(
        Lists.transform(Arrays.asList(pods), pod -> requireNonNull(allocation(pod))));
  }

  /** Says that what a listener knows about a node has changed, so cached answers are stale. */
  public void touch(String node) {
    int slot = slotOf(node);
    if (slot >= 0) {
      changes.add(slot);
    }
  }

  public @Nullable Allocation allocation(String pod) {
    return allocations.get(pod);
  }

  public @Nullable NodeState node(String name) {
    int slot = slotOf(name);
    return slot < 0 ? null : nodes[slot];
  }

  /** Returns the node of an allocation that is booked, or that a search has just found. */
  public NodeState nodeOf(Allocation allocation) {
    int slot = slotFor(allocation);
    return nodes[slot];
  }

  /** Returns a copy of every node's state in slot order, those not yet known included. */
  @SuppressWarnings("ReferenceEquality")
  public List<NodeState> nodes() {
    List<NodeState> result = new ArrayList<>(slots.size());
    for (int slot = 0; slot < slotCount; slot++) {
      if (nodes[slot] != NodeState.VACANT) {
        result.add(nodes[slot]);
      }
    }
    return result;
  }

  /** Returns the node's slot, or -1. */
  public int slotOf(String node) {
    return slots.getOrDefault(node, -1);
  }

  public NodeState at(int slot) {
    return nodes[slot];
  }

  /** Slots from this one on are vacant. */
  public int slotCount() {
    return slotCount;
  }

  public int capacity() {
    return nodes.length;
  }

  /** Changes whenever a name gains, loses or changes its slot. */
  public long layout() {
    return layout;
  }

  public Columns columns() {
    return columns;
  }

  public ChangeLog changes() {
    return changes;
  }

  /** Only the changes of nodes themselves, and of their permanent pods. */
  public ChangeLog lastingChanges() {
    return lastingChanges;
  }

  /** Names what is booked. A rollback brings the earlier number back, and no other state has it. */
  public long version() {
    return version;
  }

  private void book(Allocation allocation, int slot, NodeState after) {
    set(slot, after, allocation);
    allocations.put(allocation.name(), allocation);
    if (allocation.state() == Placement.State.RESERVED) {
      reservations.put(requireNonNull(allocation.owner()), allocation.name());
    }
    for (int i = 0; i < listeners.size(); i++) {
      listeners.get(i).added(allocation, after);
    }
  }

  private void unbook(String pod, Allocation allocation, int slot, NodeState after) {
    set(slot, after, allocation);
    allocations.remove(pod);
    if (allocation.state() == Placement.State.RESERVED) {
      reservations.remove(allocation.owner(), pod);
    }
    for (int i = 0; i < listeners.size(); i++) {
      listeners.get(i).removed(allocation, after);
    }
  }

  private void changeNode(int slot, NodeState after) {
    NodeState before = nodes[slot];
    onRollback(() -> announce(slot, after, before));
    announce(slot, before, after);
  }

  private void announce(int slot, NodeState before, NodeState after) {
    set(slot, after);
    listeners.forEach(listener -> listener.nodeChanged(before, after));
  }

  @SuppressWarnings("ReferenceEquality") // The very same string is enough to know, and is quick.
  private int slotFor(Allocation allocation) {
    int likely = allocation.likelySlot;
    return likely >= 0 && likely < slotCount && nodes[likely].name() == allocation.node()
        ? likely
        : slotFor(allocation.node());
  }

  private int slotFor(String name) {
    int known = slotOf(name);
    if (known >= 0) {
      return known;
    }
    NodeState placeholder = NodeState.unknown(name, slotCount);
    onRollback(() -> unassign(--slotCount));
    if (slotCount == nodes.length) {
      reallocate(slotCount + slotCount / 4);
    }
    assign(slotCount, placeholder);
    return slotCount++;
  }

  private void vacate(int slot) {
    NodeState before = nodes[slot];
    onRollback(() -> assign(slot, before));
    unassign(slot);
  }

  private void assign(int slot, NodeState node) {
    slots.put(node.name(), slot);
    set(slot, node);
    layout++;
  }

  private void unassign(int slot) {
    slots.remove(nodes[slot].name());
    set(slot, NodeState.VACANT);
    layout++;
  }

  private void set(int slot, NodeState node) {
    nodes[slot] = node;
    columns.set(slot, node);
    changes.add(slot);
    lastingChanges.add(slot);
    version = ++lastVersion;
  }

  private void set(int slot, NodeState node, Allocation changed) {
    nodes[slot] = node;
    columns.update(slot, node, changed);
    changes.add(slot);
    if (changed.permanent) {
      lastingChanges.add(slot);
    }
    version = ++lastVersion;
  }

  /** Closes the gaps that removed nodes left, keeping the order. */
  private void compact() {
    nodes = nodes().toArray(NodeState[]::new);
    slotCount = nodes.length;
    for (int slot = 0; slot < slotCount; slot++) {
      nodes[slot] = nodes[slot].movedTo(slot);
      slots.put(nodes[slot].name(), slot);
    }
    layout++;
    reallocate(Math.max(FIRST_CAPACITY, slotCount + slotCount / 4));
    listeners.forEach(LedgerListener::slotsMoved);
  }

  private void reallocate(int capacity) {
    nodes = Arrays.copyOf(nodes, capacity);
    Arrays.fill(nodes, slotCount, capacity, NodeState.VACANT);
    columns = new Columns(capacity);
    for (int slot = 0; slot < capacity; slot++) {
      columns.set(slot, nodes[slot]);
    }
    changes.reset(capacity);
    lastingChanges.reset(capacity);
    version = ++lastVersion;
  }
}
