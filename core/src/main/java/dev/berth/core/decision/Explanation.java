package dev.berth.core.decision;

import java.util.List;

/** A dry run with its working shown. Berth implements this; users only read it. */
public interface Explanation {
  Decision decision();

  /** A verdict for each node that was considered, in the order of ties. */
  List<NodeVerdict> nodes();
}
