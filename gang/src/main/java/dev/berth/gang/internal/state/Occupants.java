package dev.berth.gang.internal.state;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.NodeTracker;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.JobStore;
import dev.berth.gang.internal.placement.ClusterState;
import dev.berth.gang.internal.policy.QueueOrder;
import dev.berth.gang.internal.policy.SharingPolicy;
import dev.berth.topology.internal.Cells;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A cache of what each node's pods could give up, in one flat array a node. A search for victims
 * bounds every node from these, and reads the pods of only a few.
 */
public final class Occupants {
  // A row begins with what is free, and goes on with one entry for each pod.
  public static final int GPU = 0;
  public static final int CPU = 1;
  public static final int MEMORY = 2;
  public static final int HEADER = 3;

  // An entry has the pod's amounts at the same offsets, and then these.
  public static final int PRIORITY = 3;
  public static final int QUEUE = 4;
  public static final int KIND = 5;

  /** The second after its gang's start, and after its start or checkpoint, whichever is later. */
  public static final int STARTED = 6;

  public static final int SAVED = 7;

  /** The second of its stated end, or {@link #NO_END}. */
  public static final int END = 8;

  public static final int SEQUENCE = 9;

  /**
   * Zero for a pod that is charged to no tenant, else one more than its tenant's number; negated if
   * it exceeds its SKU.
   */
  public static final int TENANT = 10;

  /** How many members its gang runs, and their thousandths of cards. */
  public static final int GANG_PODS = 11;

  public static final int GANG_GPU = 12;

  public static final int WIDTH = 13;

  /** A block is 64 slots, as in one word of a set. */
  public static final int BLOCK_BITS = 6;

  public static final long NO_END = Long.MIN_VALUE;

  // The kinds.
  public static final int BATCH = 0;
  public static final int SERVICE = 1;
  public static final int RESERVED = 2;

  /** Later than any time, and safe to subtract from. */
  private static final long NOT_STARTED = 1L << 40;

  private static final int MAX_STALE_JOBS = 1024;
  private static final long[] EMPTY_ROW = new long[HEADER];

  private final ClusterState cluster;
  private final Ledger ledger;
  private final Supplier<SharingPolicy> policy;
  private final List<String> queues = new ArrayList<>();
  private final Map<String, Integer> queueIds = new HashMap<>();
  private final Map<String, Integer> tenantIds = new HashMap<>();
  private @Nullable QueueOrder order;
  private @Nullable Cells cells;
  private NodeTracker tracker;

  /** Jobs whose entries are out of date, though their nodes may not have changed. */
  private Set<Job> staleJobs = new HashSet<>();

  private final BitSet stale = new BitSet();

  /** By queue number and priority, the slots with such an entry. */
  private final List<NavigableMap<Long, BitSet>> nodesByQueue = new ArrayList<>();

  /** For each block of slots, a number that changes with any of its rows. */
  private long[] blockVersions = new long[0];

  private long lastVersion;
  private long[][] rows = new long[0][];

  Occupants(ClusterState cluster, JobStore jobs, Supplier<SharingPolicy> policy) {
    this.cluster = cluster;
    this.ledger = cluster.ledger();
    this.policy = policy;
    tracker = new NodeTracker(ledger);
    jobs.subscribe(
        change -> {
          if (rows.length > 0) {
            onChange(change);
          }
        });
  }

  /** All else that a row has of a job changes only with the node's own allocations. */
  private void onChange(Change change) {
    if (change instanceof Change.TimesChanged event) {
      forget(event.job());
    } else if (change instanceof Change.JobChanged event && event.job().live() > 1) {
      forget(event.job());
    } else if (change instanceof Change.JobStarted event && event.job().live() > 1) {
      forget(event.job());
    } else if (change instanceof Change.PodBound event
        && Job.owning(requireNonNull(ledger.allocation(event.pod().name()))).live() > 1) {
      forget(Job.owning(requireNonNull(ledger.allocation(event.pod().name()))));
    } else if (change instanceof Change.JobRemoved event) {
      ledger.onRollback(() -> staleJobs.add(event.job()));
      staleJobs.remove(event.job());
    }
  }

  private void forget(Job job) {
    ledger.onRollback(() -> staleJobs.add(job));
    staleJobs.add(job);
    if (staleJobs.size() > MAX_STALE_JOBS) {
      markStaleJobs();
    }
  }

  /** Returns every slot's row. They must not be changed, and are valid until the next call. */
  @SuppressWarnings("ReferenceEquality")
  public long[][] rows() {
    if (order != policy.get().order() || cells != cluster.cells()) {
      order = policy.get().order();
      cells = cluster.cells();
      tracker = new NodeTracker(ledger);
      rows = new long[0][];
      nodesByQueue.clear();
      queues.clear();
      queueIds.clear();
      tenantIds.clear();
    }
    if (rows.length < ledger.capacity()) {
      resize();
    }
    tracker.catchUp(this::nodeChanged);
    markStaleJobs();
    for (int slot = stale.nextSetBit(0);
        slot >= 0 && slot < rows.length;
        slot = stale.nextSetBit(slot + 1)) {
      index(slot, false);
      rows[slot] = slot < ledger.slotCount() ? rowOf(ledger.at(slot)) : EMPTY_ROW;
      index(slot, true);
      blockVersions[slot >> BLOCK_BITS] = ++lastVersion;
    }
    stale.clear();
    if (rows.length > ledger.capacity()) {
      resize();
    }
    return rows;
  }

  /** Searches take terminating pods off the ledger again and again, which changes no entry. */
  private void nodeChanged(int slot, NodeState before, NodeState after) {
    long[] row = rows[slot];
    if (!after.known() || !before.known() || !haveSameEntries(before, after)) {
      stale.set(slot);
    } else if (row[GPU] != after.free(Resource.GPU)
        || row[CPU] != after.free(Resource.CPU)
        || row[MEMORY] != after.free(Resource.MEMORY)) {
      writeHeader(after, row);
      blockVersions[slot >> BLOCK_BITS] = ++lastVersion;
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private static boolean haveSameEntries(NodeState one, NodeState other) {
    int i = skipTerminating(one, 0);
    int j = skipTerminating(other, 0);
    while (i < one.allocationCount()
        && j < other.allocationCount()
        && one.allocation(i) == other.allocation(j)) {
      i = skipTerminating(one, i + 1);
      j = skipTerminating(other, j + 1);
    }
    return i == one.allocationCount()
        && j == other.allocationCount()
        && other.describes(one.node());
  }

  private static int skipTerminating(NodeState node, int from) {
    int at = from;
    while (at < node.allocationCount() && node.allocation(at).isTerminating()) {
      at++;
    }
    return at;
  }

  private static void writeHeader(NodeState node, long[] row) {
    row[GPU] = node.free(Resource.GPU);
    row[CPU] = node.free(Resource.CPU);
    row[MEMORY] = node.free(Resource.MEMORY);
  }

  private void markStaleJobs() {
    for (Job job : staleJobs) {
      job.allocations(Occupants::hasEntry).forEach(pod -> stale.set(ledger.nodeOf(pod).slot()));
    }
    staleJobs = staleJobs.isEmpty() ? staleJobs : new HashSet<>();
  }

  private void resize() {
    int before = rows.length;
    rows = Arrays.copyOf(rows, ledger.capacity());
    Arrays.fill(rows, Math.min(before, rows.length), rows.length, EMPTY_ROW);
    blockVersions = new long[(rows.length >> BLOCK_BITS) + 1];
    Arrays.fill(blockVersions, ++lastVersion);
  }

  private void index(int slot, boolean present) {
    long[] row = rows[slot];
    for (int at = HEADER; at < row.length; at += WIDTH) {
      NavigableMap<Long, BitSet> byPriority = nodesByQueue.get((int) row[at + QUEUE]);
      BitSet slots = byPriority.computeIfAbsent(row[at + PRIORITY], unused -> new BitSet());
      slots.set(slot, present);
      if (slots.isEmpty()) {
        byPriority.remove(row[at + PRIORITY]);
      }
    }
  }

  /**
   * For each priority below one, the slots with an entry of a queue. Call it after {@link #rows}.
   */
  public Collection<BitSet> nodesOf(int queue, long belowPriority) {
    return nodesByQueue.get(queue).headMap(belowPriority).values();
  }

  /**
   * The slots that had an entry of a queue, or of one below it, at the last call of {@link #rows}.
   */
  public BitSet nodesIn(String queue) {
    BitSet slots = new BitSet();
    for (int i = 0; i < queues.size(); i++) {
      String name = queues.get(i);
      if (name.startsWith(queue)
          && (name.length() == queue.length() || name.charAt(queue.length()) == '.')) {
        nodesByQueue.get(i).values().forEach(slots::or);
      }
    }
    return slots;
  }

  public long versionOf(int block) {
    return blockVersions[block];
  }

  /** The names that the entries' queues stand for. */
  public List<String> queues() {
    return queues;
  }

  /** What the entries of a tenant's pods have at {@link #TENANT}. Call it after {@link #rows}. */
  public int tenant(String name) {
    return tenantIds.computeIfAbsent(name, unused -> tenantIds.size() + 1);
  }

  /**
   * Whether an allocation is in its node's row. The entries are in the order of the allocations.
   */
  public static boolean hasEntry(Allocation pod) {
    return !pod.permanent()
        && !pod.isTerminating()
        && pod.owner() instanceof Job job
        && !(pod.isReserved() && job.hasHold());
  }

  private long[] rowOf(NodeState node) {
    long[] row = new long[HEADER + WIDTH * node.allocationCount()];
    writeHeader(node, row);
    int at = HEADER;
    for (Allocation pod : node.allocations()) {
      if (hasEntry(pod)) {
        write(pod, Job.owning(pod), row, at);
        at += WIDTH;
      }
    }
    return at == row.length ? row : Arrays.copyOf(row, at);
  }

  private void write(Allocation pod, Job job, long[] row, int at) {
    Resources cost = pod.cost();
    row[at + GPU] = pod.gpuCost();
    row[at + CPU] = cost.get(Resource.CPU);
    row[at + MEMORY] = cost.get(Resource.MEMORY);
    row[at + PRIORITY] = job.priority();
    row[at + QUEUE] =
        queueIds.computeIfAbsent(
            policy.get().order().queueOf(job.spec()),
            queue -> {
              queues.add(queue);
              nodesByQueue.add(new TreeMap<>());
              return queues.size() - 1;
            });
    row[at + KIND] =
        pod.isReserved() ? RESERVED : pod.pod().kind() == Pod.Kind.BATCH ? BATCH : SERVICE;
    row[at + STARTED] = secondAfter(job.startedAt());
    row[at + SAVED] = secondAfter(job.savedAt());
    row[at + END] = job.expectedEnd().map(Instant::getEpochSecond).orElse(NO_END);
    row[at + SEQUENCE] = job.sequence();
    row[at + GANG_PODS] = Math.max(1, job.live());
    row[at + GANG_GPU] = job.liveGpu();
    if (pod.charge() != null) {
      int tenant = tenant(job.spec().tenant().orElse(""));
      row[at + TENANT] =
          cluster.cells().exceedsSku(pod.pod(), pod.gpuCost(), pod.node()) ? -tenant : tenant;
    }
  }

  private static long secondAfter(@Nullable Instant time) {
    return time == null ? NOT_STARTED : time.getEpochSecond() + Integer.signum(time.getNano());
  }
}
