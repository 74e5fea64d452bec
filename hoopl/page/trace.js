// The page of a trace.

addTab("Fixpoint", null, fixpointView);
addTab("Output", null, graphView);
addTab("Rewrites", keptRewrites(), rewritesView);
showTab("Fixpoint");
