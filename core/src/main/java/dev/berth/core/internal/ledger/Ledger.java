package dev.berth.core.internal.ledger;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.LinkedHashMultimap;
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
 * Nodes and holdings. It books whatever it is told, inside a {@link Transaction}; deciding what
 * fits is the search's job. Nodes sit in slots, in the order they were first mentioned.
 */
public final class Ledger {
  private static final int FIRST_CAPACITY = 16;

  private final Map<String, Integer> slots = new HashMap<>();
  private final Map<String, Holding> holdings = new HashMap<>();
  private final SetMultimap<Object, String> reservations = LinkedHashMultimap.create();
  private final List<Account> accounts = new ArrayList<>();
  private final List<Runnable> undoLog = new ArrayList<>();
  private final ChangeLog changes = new ChangeLog();
  private NodeState[] nodes = new NodeState[0];
  private Columns columns = new Columns(0);
  private int slotCount;
  private int depth;
  private long layout;

  public Ledger() {
    reallocate(FIRST_CAPACITY);
  }

  /** Starts telling an account of changes, after telling it of all that is here. */
  public void open(Account account) {
    for (NodeState node : nodes()) {
      NodeState unknown = NodeState.unknown(node.name(), node.slot());
      NodeState replayed = node.known() ? unknown.on(node.node()) : unknown;
      if (node.known()) {
        account.nodeChanged(unknown, replayed);
      }
      for (Holding holding : node.holdings()) {
        replayed = replayed.with(holding);
        account.added(holding, replayed);
      }
    }
    accounts.add(account);
  }

  public void close(Account account) {
    accounts.remove(account);
  }

  public Transaction begin() {
    return new Transaction(this, undoLog.size(), ++depth);
  }

  /** Makes a change as one transaction. */
  public <T> T atomically(Supplier<T> change) {
    try (Transaction transaction = begin()) {
      T result = change.get();
      transaction.commit();
      return result;
    }
  }

  /** Ties a change outside the ledger to the open transaction. */
  public void onRollback(Runnable undo) {
    checkState(depth > 0, "the ledger changes only inside a transaction");
    undoLog.add(undo);
  }

  void undoTo(int mark) {
    while (undoLog.size() > mark) {
      undoLog.remove(undoLog.size() - 1).run();
    }
  }

  void end(int endedDepth) {
    checkState(endedDepth == depth, "transactions end in the reverse order of their beginning");
    if (--depth == 0) {
      undoLog.clear();
      if (slotCount > FIRST_CAPACITY && slots.size() < slotCount / 2) {
        compact();
      }
    }
  }

  public void add(Holding holding) {
    checkState(!holdings.containsKey(holding.name()), "%s is booked already", holding.name());
    int slot = slotFor(holding);
    NodeState before = nodes[slot];
    onRollback(() -> unbook(holding.name(), holding, slot, before));
    book(holding, slot, before.with(holding));
  }

  /** Takes a pod off the books, and returns its holding if it had one. */
  public @Nullable Holding remove(String pod) {
    Holding holding = holdings.get(pod);
    if (holding == null) {
      return null;
    }
    int slot = slotFor(holding);
    NodeState before = nodes[slot];
    onRollback(() -> book(holding, slot, before));
    unbook(pod, holding, slot, before.without(holding));
    if (!before.known() && before.holdingCount() == 1) {
      vacate(slot);
    }
    return holding;
  }

  /** Books a holding in place of any that its pod has. */
  public void put(Holding holding) {
    remove(holding.name());
    add(holding);
  }

  /** Adds a node or changes it. Its holdings stay, whatever its new size. */
  public void putNode(Node node) {
    int slot = slotFor(node.name());
    changeNode(slot, nodes[slot].on(node));
  }

  /** Removes a node with its holdings, and returns those. */
  public List<Holding> removeNode(String name) {
    NodeState node = node(name);
    if (node == null) {
      return List.of();
    }
    node.holdings().forEach(holding -> remove(holding.name()));
    if (node.known()) {
      int slot = slotOf(name);
      changeNode(slot, NodeState.unknown(name, slot));
      vacate(slot);
    }
    return node.holdings();
  }

  /** Removes every reservation of one owner, and returns them. */
  public List<Holding> cancelReservations(Object owner) {
    List<Holding> cancelled = reservationsOf(owner);
    cancelled.forEach(holding -> remove(holding.name()));
    return cancelled;
  }

  /** Returns one owner's reservations, by pod name. */
  public List<Holding> reservationsOf(Object owner) {
    return reservations.get(owner).stream()
        .sorted()
        .map(pod -> requireNonNull(holding(pod)))
        .toList();
  }

  /** Says that what an account knows about a node has changed, so cached answers are stale. */
  public void touch(String node) {
    int slot = slotOf(node);
    if (slot >= 0) {
      changes.add(slot);
    }
  }

  public @Nullable Holding holding(String pod) {
    return holdings.get(pod);
  }

  public @Nullable NodeState node(String name) {
    int slot = slotOf(name);
    return slot < 0 ? null : nodes[slot];
  }

  /** Returns the node of a holding that is booked, or that a search has just found. */
  public NodeState nodeOf(Holding holding) {
    int slot = slotFor(holding);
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

  private void book(Holding holding, int slot, NodeState after) {
    set(slot, after, holding);
    holdings.put(holding.name(), holding);
    if (holding.state() == Placement.State.RESERVED) {
      reservations.put(requireNonNull(holding.owner()), holding.name());
    }
    for (int i = 0; i < accounts.size(); i++) {
      accounts.get(i).added(holding, after);
    }
  }

  private void unbook(String pod, Holding holding, int slot, NodeState after) {
    set(slot, after, holding);
    holdings.remove(pod);
    if (holding.state() == Placement.State.RESERVED) {
      reservations.remove(holding.owner(), pod);
    }
    for (int i = 0; i < accounts.size(); i++) {
      accounts.get(i).removed(holding, after);
    }
  }

  private void changeNode(int slot, NodeState after) {
    NodeState before = nodes[slot];
    onRollback(() -> announce(slot, after, before));
    announce(slot, before, after);
  }

  private void announce(int slot, NodeState before, NodeState after) {
    set(slot, after);
    accounts.forEach(account -> account.nodeChanged(before, after));
  }

  @SuppressWarnings("ReferenceEquality") // The very same string is enough to know, and is quick.
  private int slotFor(Holding holding) {
    int likely = holding.likelySlot;
    return likely >= 0 && likely < slotCount && nodes[likely].name() == holding.node()
        ? likely
        : slotFor(holding.node());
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
  }

  private void set(int slot, NodeState node, Holding changed) {
    nodes[slot] = node;
    columns.update(slot, node, changed);
    changes.add(slot);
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
    accounts.forEach(Account::slotsMoved);
  }

  private void reallocate(int capacity) {
    nodes = Arrays.copyOf(nodes, capacity);
    Arrays.fill(nodes, slotCount, capacity, NodeState.VACANT);
    columns = new Columns(capacity);
    for (int slot = 0; slot < capacity; slot++) {
      columns.set(slot, nodes[slot]);
    }
    changes.reset(capacity);
  }
}
