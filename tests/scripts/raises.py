from small import model, x, y

model().fit(x[:, :3], y, verbose=0)  # here
