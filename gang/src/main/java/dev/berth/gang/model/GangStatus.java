package dev.berth.gang.model;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Placement;
import dev.berth.topology.Domain;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Where a gang stood at one moment. Immutable. Berth implements this; users only read it. */
public interface GangStatus {
  /** How far a gang has come. Later releases may add states, so give a switch a default. */
  enum State {
    /** Below its minimum, with no room promised. */
    WAITING,
    /** Below its minimum, and holding room until others have left. */
    RESERVING,
    /** Its minimum is met, though extras may wait. */
    RUNNING,
    /** Only from a dry run: a submission would be rejected. */
    REJECTED
  }

  String gang();

  State state();

  /** Whether its pods are, or will be, charged to its tenant's quota. */
  boolean guaranteed();

  /** What its members hold, in any {@linkplain Placement#state state}, in the order submitted. */
  List<Placement> placements();

  /** The members that hold nothing. */
  List<String> waiting();

  /** How many members must run or have succeeded. */
  int minimum();

  /** How many members run, have succeeded, or fitted in the attempt that came closest. */
  int fitted();

  /** Why members wait: the cause for the gang, then the nodes' reasons for {@link #blockedBy}. */
  List<Reason> reasons();

  /** Why one member waits. Empty if it does not. */
  List<Reason> reasonsFor(String pod);

  /** The member that found no node in the attempt that came closest. */
  Optional<String> blockedBy();

  /** The domain of that attempt, unless it was the whole cluster. */
  Optional<Domain> closestDomain();

  /** For a gang that holds room: when the pods in its way end, if they all state a run time. */
  Optional<Instant> expectedStart();
}
