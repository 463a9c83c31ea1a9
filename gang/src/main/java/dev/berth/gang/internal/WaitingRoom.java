package dev.berth.gang.internal;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import com.google.common.collect.TreeMultiset;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Jobs that wait for room, arranged so that the cost of an event follows the number of shapes and
 * lanes, not of jobs. Jobs that ask for the same thing are of one kind, which sleeps once one of
 * them fails and wakes only on a change that could help it. A line is the jobs of one kind in one
 * lane.
 */
final class WaitingRoom {
  /** With more freed nodes than this, a search is no dearer than looking at each. */
  private static final int MAX_WATCHED_NODES = 16;

  /** Jobs that would fit or fail alike. */
  static final class Kind {
    private final Object key;
    private final List<NodeFit> members;
    private final Map<String, Line> lines = new HashMap<>(2);

    /** Whether only more room on a node that a member could use can help. */
    private boolean local;

    /** The last event after which a plan with victims might succeed. */
    private long stirredAt;

    private Kind(Object key, Ask ask) {
      this.key = key;
      this.members = ImmutableList.copyOf(Lists.transform(ask.groups, Ask.Group::needs));
    }

    boolean isOneJob() {
      return key instanceof Job;
    }
  }

  /** The jobs of one kind in one lane, of which only the first is ever tried. */
  static final class Line {
    final WaitingRoom room;
    final Kind kind;
    final String lane;
    final NavigableSet<Job> jobs;
    final int priority;
    final boolean guaranteed;

    /** The event and rights at which a plan last failed, and the layout at which a hold did. */
    long plannedAt = -1;

    long rightsAt;

    /** Whether a limit stood in the way then, so that room freed anywhere may help. */
    boolean limited;

    long heldAt = -1;
    Misses.@Nullable Miss miss;

    private Line(WaitingRoom room, Kind kind, String lane, Job job) {
      this.room = room;
      this.kind = kind;
      this.lane = lane;
      this.jobs = new TreeSet<>(room.order);
      this.priority = job.priority();
      this.guaranteed = job.guaranteed();
    }
  }

  private static final class Lane {
    final Set<Line> lines = new LinkedHashSet<>();
    final TreeMultiset<Integer> priorities = TreeMultiset.create();
    int guaranteed;
  }

  private final Comparator<Job> order;
  private final Comparator<Line> byFirstJob;
  private final Map<Object, Kind> kinds = new LinkedHashMap<>();
  private final Set<Kind> awake = new LinkedHashSet<>();

  /** The awake kinds that failed before, and that only room on the nodes below has woken. */
  private final Set<Kind> dozing = new LinkedHashSet<>();

  private final Set<String> wokenBy = new LinkedHashSet<>();
  private final TreeMultiset<Integer> priorities = TreeMultiset.create();
  private int guaranteedLines;
  private final Map<String, Lane> lanes = new LinkedHashMap<>();

  WaitingRoom(Comparator<Job> order) {
    this.order = order;
    this.byFirstJob = Comparator.comparing(line -> line.jobs.first(), order);
  }

  void add(Ask ask, Object key, String laneName) {
    Kind kind = kinds.get(key);
    if (kind == null) {
      kind = new Kind(key, ask);
      kinds.put(key, kind);
      awake.add(kind);
    }
    Line line = kind.lines.get(laneName);
    if (line == null) {
      line = new Line(this, kind, laneName, ask.job);
      kind.lines.put(laneName, line);
      Lane lane = lanes.computeIfAbsent(laneName, unused -> new Lane());
      lane.lines.add(line);
      lane.priorities.add(line.priority);
      priorities.add(line.priority);
      guaranteedLines += line.guaranteed ? 1 : 0;
      lane.guaranteed += line.guaranteed ? 1 : 0;
    }
    line.jobs.add(ask.job);
    ask.job.line = line;
  }

  /** Takes a job out of whichever room it is in. Its place in the order must not have changed. */
  static void remove(Job job) {
    Line line = job.line;
    job.line = null;
    if (line != null && line.jobs.remove(job) && line.jobs.isEmpty()) {
      line.room.close(line);
    }
  }

  private void close(Line line) {
    Lane lane = requireNonNull(lanes.get(line.lane));
    lane.lines.remove(line);
    lane.priorities.remove(line.priority);
    priorities.remove(line.priority);
    guaranteedLines -= line.guaranteed ? 1 : 0;
    lane.guaranteed -= line.guaranteed ? 1 : 0;
    if (lane.lines.isEmpty()) {
      lanes.remove(line.lane);
    }
    line.kind.lines.remove(line.lane);
    if (line.kind.lines.isEmpty()) {
      kinds.remove(line.kind.key);
      awake.remove(line.kind);
      dozing.remove(line.kind);
    }
  }

  boolean isEmpty() {
    return kinds.isEmpty();
  }

  Set<String> lanes() {
    return lanes.keySet();
  }

  boolean isAwake(Kind kind) {
    return awake.contains(kind);
  }

  void sleep(Kind kind, boolean local) {
    kind.local = local;
    awake.remove(kind);
    dozing.remove(kind);
  }

  long stirredAt(Kind kind) {
    return kind.stirredAt;
  }

  /** Wakes the kinds that room on these nodes could help; null stands for a change to anything. */
  void wake(@Nullable Set<String> freed, Ledger ledger, long event) {
    if (dozing.isEmpty()) {
      wokenBy.clear();
    }
    List<NodeState> nodes = null;
    List<NodeState> emptied = null;
    for (Kind kind : kinds.values()) {
      if (freed == null || !kind.local) {
        kind.stirredAt = event;
        awake.add(kind);
        dozing.remove(kind);
        continue;
      }
      nodes = nodes == null ? statesOf(freed, ledger) : nodes;
      if (fitsAny(kind, nodes)) {
        kind.stirredAt = event;
        if (awake.add(kind)) {
          dozing.add(kind);
        }
      } else if (!nodes.isEmpty()) {
        if (emptied == null) {
          emptied = nodes.stream().map(node -> node.keeping(Allocation::permanent)).toList();
        }
        kind.stirredAt = fitsAny(kind, emptied) ? event : kind.stirredAt;
      }
    }
    if (nodes != null) {
      nodes.forEach(node -> wokenBy.add(node.name()));
    }
  }

  private static List<NodeState> statesOf(Set<String> nodes, Ledger ledger) {
    return nodes.stream().map(ledger::node).filter(Objects::nonNull).toList();
  }

  /** After a start, puts back to sleep untried the kinds whose new room it has taken. */
  void settle(Ledger ledger) {
    if (!dozing.isEmpty() && wokenBy.size() <= MAX_WATCHED_NODES) {
      List<NodeState> nodes = statesOf(wokenBy, ledger);
      dozing.removeIf(kind -> !fitsAny(kind, nodes) && awake.remove(kind));
    }
  }

  private static boolean fitsAny(Kind kind, List<NodeState> nodes) {
    for (NodeFit member : kind.members) {
      for (NodeState node : nodes) {
        if (member.fits(node)) {
          return true;
        }
      }
    }
    return false;
  }

  boolean anyAwake() {
    return !awake.isEmpty();
  }

  /** False if no job of any lane has a right to evict. */
  boolean mayEvict(Roster roster, SharingRules rules) {
    return !priorities.isEmpty()
        && (guaranteedLines > 0
            || !rules.evictsOnlyLowerPriority()
            || roster.hasPriorityBelow(requireNonNull(priorities.elementSet().last())));
  }

  /** Whether some job of the lane may have a right to evict. */
  boolean mayEvict(String laneName, SharingRules rules) {
    Lane lane = lanes.get(laneName);
    return lane != null
        && (lane.guaranteed > 0
            || rules.mayEvictAny(laneName, requireNonNull(lane.priorities.elementSet().last())));
  }

  /** Returns a lane's lines by their first jobs: all of them, or those whose kind is awake. */
  PriorityQueue<Line> lines(String laneName, boolean all) {
    PriorityQueue<Line> found = new PriorityQueue<>(byFirstJob);
    Lane lane = lanes.get(laneName);
    if (lane != null && (all || lane.lines.size() < awake.size())) {
      for (Line line : lane.lines) {
        if (all || awake.contains(line.kind)) {
          found.add(line);
        }
      }
    } else {
      for (Kind kind : awake) {
        Line line = kind.lines.get(laneName);
        if (line != null) {
          found.add(line);
        }
      }
    }
    return found;
  }
}
